from analytics.figures.sankey import sankey
from analytics.figures.style import styled


def test_a_long_name_leaves_room_for_its_count():
    names = ["Recommended treatment", "Recommended treatment of the primary tumour"]
    counts = {("All", "Model error", name): 12_345 for name in names}
    stages = {"The panel": ["All"], "Cause": ["Model error"], "Field": names}
    figure = sankey(counts, stages, {"All": "grey"})
    with styled():
        figure.draw_without_rendering()
        ends = [text.get_window_extent().x1 for text in figure.axes[0].texts]
    assert max(ends) < figure.bbox.x1
