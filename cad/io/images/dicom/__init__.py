"""Reading DICOM mammograms. Importing any module here imports pydicom."""
