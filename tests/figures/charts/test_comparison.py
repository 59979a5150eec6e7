from cad.figures.charts.comparison import Change, bars_figure, curves_figure, errors_figure


def test_each_rate_gets_a_panel_with_each_learner_at_its_errors():
    changes = [
        change
        for rate in (90, 80, 60, 40, 20)
        for change in (Change("co-forest", rate, 0.3, rate / 400), Change("svm", rate, None, 0.25))
    ]
    figure = errors_figure(changes)
    assert len(figure.axes) == 5
    last = figure.axes[-1]
    assert last.get_title() == "20% of labels hidden"
    assert [label.get_text() for label in last.get_yticklabels()] == ["Co-Forest", "SVM"]
    points = {line.get_label().split(",")[0]: line.get_xydata().tolist() for line in last.lines}
    assert points["Initial"] == [[0.3, 0]]
    assert points["Final"] == [[0.05, 0]]
    assert points["Labelled rows only"] == [[0.25, 1]]


def test_curves_are_drawn_in_the_order_of_their_x_values():
    (axes,) = curves_figure({"wpbc": {"80%": {100: -1.0, 3: 5.0}}}, "Trees", "Gain").axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["3", "100"]
    assert axes.lines[0].get_ydata().tolist() == [5, -1]


def test_bars_of_one_table_stand_around_its_name():
    (axes,) = bars_figure({"A": {"x": 1, "y": 2}, "B": {"x": 3, "y": -4}}, "Gain").axes
    bars = [(round(bar.get_center()[0], 2), bar.get_height()) for bar in axes.patches]
    assert bars == [(-0.2, 1), (0.8, 2), (0.2, 3), (1.2, -4)]
