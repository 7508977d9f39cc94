"""How each kind of node and edge looks. Every colour has a second cue, for print in greyscale."""

from dataclasses import dataclass

from dagovb.render.palette import BLUE, GREY, INK, PURPLE, RED, SKY, YELLOW

WHITE = "#FFFFFF"
FONT = "Helvetica"
FONT_SIZE = 14.0
LABEL_SIZE = 12.0
NARROWEST = 480.0  # a smaller graph is spread out, or its legend would dwarf it
PAGES = {"slide": 720 + 403j, "portrait": 432 + 576j}  # 10 × 5.6 and 6 × 8 inches
MOST_REDUCTION = 1.22  # of a picture that is fitted to its page; names are then over 11 points
CROWDED = 10  # with more nodes than this, names are wrapped and gaps are narrower
ARROWHEAD = 8.0
CORNER = 12.0
RING_GAP = 4.0  # between the two lines of a double outline; Graphviz fixes it


@dataclass(frozen=True)
class Look:
    """A box's fill, outline and lettering. Text alone has no fill and no outline."""

    fill: str | None = WHITE
    outline: str | None = INK
    width: float = 1.2
    ink: str = INK
    bold: bool = False
    square: bool = False
    dashed: bool = False
    double: bool = False


@dataclass(frozen=True)
class Stroke:
    """An edge's line, and the ink of its label."""

    colour: str
    width: float
    dashed: bool = False
    ink: str = INK

    @property
    def head_length(self) -> float:
        """From the end of the line to the tip of its arrowhead."""
        return ARROWHEAD + 1.5 * self.width


ORDINARY = Look()
TREATMENT = Look(fill=BLUE, outline=BLUE, ink=WHITE, bold=True)
OUTCOME = Look(fill=INK, ink=WHITE, bold=True)
CONFOUNDER = Look(fill=YELLOW)
BAD_CONTROL = Look(fill=PURPLE, square=True)
TEXT = Look(fill=None, outline=None)

PLAIN = Stroke(INK, 1.2)
CLOSED = Stroke(GREY, 0.9, ink="#555555")
BIASING = Stroke(RED, 1.6, dashed=True)
CAUSAL = Stroke(INK, 3.0)
BOTH = Stroke(RED, 3.6, dashed=True)
BACK_TO_FRONT = PLAIN, CLOSED, BIASING, CAUSAL, BOTH

# In the order of the legend, whose words are in `wording.captions`.
NODES = {
    "treatment": TREATMENT,
    "outcome": OUTCOME,
    "confounder": CONFOUNDER,
    "bad_control": BAD_CONTROL,
    "instrument": Look(fill=SKY),
    "latent": Look(dashed=True),
    "controlled": Look(double=True),
    "selected": Look(outline=GREY, width=5.0),
    "harmful": Look(double=True, outline=RED, width=2.2),
    "harmful_selection": Look(outline=RED, width=5.0),
    "attenuated": Look(outline=RED, width=3.0),
}
EDGES = {"causal": CAUSAL, "biasing": BIASING, "both": BOTH, "closed": CLOSED}
