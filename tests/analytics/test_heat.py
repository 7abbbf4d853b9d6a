import pandas as pd

from analytics.figures.heat import heat_map


def test_a_models_name_keeps_its_underscore():
    figure = heat_map(pd.DataFrame({"tiny:q8_0": [0.5]}, index=["Site"]), scale="Kappa")
    assert [each.get_text() for each in figure.axes[0].get_xticklabels()] == ["tiny:q8_0"]
