# The public names. lazy_loader reads this list, and so do type checkers.
from .analysis import Analysis as Analysis, analyze as analyze
from .auditing.audit import Audit as Audit, Coefficient as Coefficient, audit as audit
from .bias.bracket import Bracket as Bracket, bracket as bracket
from .bias.change import Change as Change, predict_change as predict_change
from .bias.predict import predict_bias as predict_bias
from .bias.prediction import Prediction as Prediction
from .data.balance import Balance as Balance, balance as balance
from .data.bounds import Bounds as Bounds, bounds as bounds
from .data.effects import Effects as Effects
from .data.estimate import estimate as estimate
from .data.estimate_result import Estimate as Estimate, TwoStage as TwoStage
from .data.estimators.combination import Combined as Combined
from .data.fit_edges import FittedEdges as FittedEdges, fit_edges as fit_edges
from .data.frisch_waugh import FrischWaugh as FrischWaugh, frisch_waugh as frisch_waugh
from .data.ladder import Ladder as Ladder, ladder as ladder
from .data.local_tests import LocalTests as LocalTests, local_tests as local_tests
from .data.ovb import Decomposition as Decomposition, ovb as ovb
from .data.ovb_formula import (
    OvbFormula as OvbFormula,
    OvbProduct as OvbProduct,
    ovb_formula as ovb_formula,
)
from .data.routes.route import Route as Route
from .data.sensitivity import Sensitivity as Sensitivity, sensitivity as sensitivity
from .diagram.drawing import Diagram as Diagram, draw as draw
from .editor.widget import explore as explore
from .errors import DagovbError as DagovbError, DagovbWarning as DagovbWarning
from .formats import parse as parse, read as read, write as write
from .graph.dag import DAG as DAG
from .graph.interchange import from_networkx as from_networkx, to_networkx as to_networkx
from .reasoning.front_door import FrontDoor as FrontDoor, front_door as front_door
from .reasoning.independence import (
    Independencies as Independencies,
    d_separated as d_separated,
    independencies as independencies,
)
from .reasoning.instruments import Instruments as Instruments, instruments as instruments
from .reasoning.joint import Joint as Joint
from .reasoning.paths import Paths as Paths, paths as paths
from .reasoning.precision import OptimalSet as OptimalSet, optimal_set as optimal_set
from .reasoning.roles import Classification as Classification, classify as classify
from .reasoning.sets import (
    AdjustmentSets as AdjustmentSets,
    SmallestSet as SmallestSet,
    adjustment_sets as adjustment_sets,
    smallest_set as smallest_set,
)
from .reasoning.validity import Check as Check, check as check
from .reporting.report import Report as Report, report as report
from .result import JournalTable as JournalTable, Result as Result
from .simulation.parameters import parameterize as parameterize, standardize as standardize
from .simulation.sampling import simulate as simulate
from .simulation.verification import Verification as Verification, verify as verify
from .tables.data_files import read_data as read_data
from .teaching.problem_set import ProblemSet as ProblemSet, problem_set as problem_set
from .teaching.quiz import Marking as Marking, Quiz as Quiz, quiz as quiz

__version__: str
