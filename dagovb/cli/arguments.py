"""The commands and their options."""

from argparse import (
    ArgumentParser,
    ArgumentTypeError,
    RawDescriptionHelpFormatter,
)
from typing import Any

from dagovb import __version__
from dagovb.render.phrases import capital

_ABOUT = """\
Which way is a regression biased? Answers from a causal DAG with signed edges.

A graph is a text file such as this college.dag, or one saved by dagitty:

  college [exposure]   earnings [outcome]
  ability -> {college earnings} [+]
  college -> earnings [+]

Start with: dagovb analyze college.dag
"""


def parser() -> ArgumentParser:
    top = ArgumentParser(
        "dagovb",
        description=_ABOUT,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    top.add_argument(
        "--version", action="version", version=f"dagovb {__version__}", help="show the version"
    )
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, example: str) -> ArgumentParser:
        sub = commands.add_parser(
            name, help=summary, description=f"{capital(summary)}.",
            epilog=f"example: dagovb {name} {example}", allow_abbrev=False,
        )  # fmt: skip
        _switch(sub, "--json", "print the result as JSON")
        return sub

    sub = command(
        "analyze", "say what to control for, which way an estimate is biased, and why",
        "college.dag --controls ability --out report.html",
    )  # fmt: skip
    _question(sub)
    _standardize(sub)
    _seed(sub)
    _switch(sub, "--verbose", "also print each node's role, the simulation and a paragraph")
    _switch(sub, "--no-verify", "do not test the answer by simulation")
    _value(sub, "--out", "FILE", "also write a report: .html, .md or .tex")
    _value(sub, "--data", "FILE", "estimate the effect in this data file")
    _estimator(sub)
    _regression(sub)

    sub = command(
        "estimate", "estimate the effect in a data file, with controls or with an instrument",
        "school.dag --data wages.csv --instrument near_college",
    )  # fmt: skip
    _question(sub)
    _value(sub, "--data", "FILE", "the data file", required=True)
    _value(sub, "--by", "NODE", "give the effect at each level of this moderator")
    _out(sub, "with --by or several treatments, a .png, .svg or .pdf file for a plot")
    _names(sub, "--instrument", "run two-stage least squares with these nodes")
    _estimator(sub)
    _alpha(sub)
    _regression(sub)

    sub = command(
        "check", "check a set of controls; the exit status is 0 if it is valid and 1 if not",
        "college.dag --controls ability occupation",
    )  # fmt: skip
    _question(sub, indirect=False)

    sub = command(
        "audit", "say which coefficients of a regression are effects, and which are biased",
        "college.dag 'log(earnings) ~ college + ability'",
    )  # fmt: skip
    _graph(sub, ends=False)
    sub.add_argument("formula", metavar="FORMULA", help="the regression, such as 'y ~ x + C(g)'")
    _pairs(sub, "--columns", "NODE=COLUMN", "a node's name in the formula; repeat it for several")

    sub = command(
        "bounds", "find the effects that remain possible, given the graph's sizes and the data",
        "school.dag --data wages.csv --plot ability wage --out tipping.png",
    )  # fmt: skip
    _question(sub, controls=False)
    _covariances(sub)
    _scale(sub)
    _value(sub, "--route", "KIND", "give one kind of route alone, such as sizes or 'whole DAG'")
    _names(sub, "--benchmark", "add the route that compares a confounder with these controls")
    _value(sub, "--multiples", "K", "how many times as strong (default: 1)", type=float, nargs="+")
    _out(sub, "a .png, .svg or .pdf file for a plot of the routes")
    _names(sub, "--plot", "plot the bounds against an edge (two names) or a reliability (one)")
    _regression(sub, errors=False)

    sub = command("sets", "list the minimal valid control sets", "college.dag --exclude ability")
    _question(sub, controls=False, indirect=False)
    _names(sub, "--include", "nodes that every set must contain")
    _names(sub, "--exclude", "nodes that no set may contain")
    sub.add_argument("--limit", type=int, default=20, help="the most sets to show (default: 20)")

    sub = command(
        "simulate", "simulate a data set from the graph", "college.dag -n 5000 --out data.csv"
    )
    _graph(sub)
    _standardize(sub)
    _seed(sub)
    sub.add_argument(
        "-n", "--n", "--rows", type=float, default=1000, help="the number of rows (default: 1000)"
    )
    _pairs(sub, "--do", "NODE=VALUE", "intervene: set a node to this value in every row")
    _switch(sub, "--include-latent", "include columns for the latent nodes")
    _out(sub, "a .csv, .tsv or .json file to write")

    sub = command("draw", "draw the graph, with its open paths", "college.dag --out dag.svg")
    _question(sub)
    _out(sub, "a .svg, .png, .pdf or .dot file to write (default: print the DOT text)")
    _switch(sub, "--no-legend", "leave out the legend")
    _switch(sub, "--no-caption", "leave out the caption with the verdict")
    _switch(sub, "--no-highlight", "give nothing away: show no paths, no roles and no verdict")
    _switch(sub, "--ignore-pos", "ignore the file's positions, and arrange the nodes afresh")
    _value(sub, "--page", "SHAPE", "lay out for a slide (default) or portrait", default="slide")

    sub = command("edit", "open the editor in a browser", "college.dag --data wages.csv")
    sub.add_argument("graph", nargs="?", metavar="GRAPH", help="the graph file to open or to make")
    _which_graph(sub)
    _value(sub, "--data", "FILE", "also show what this data file says")
    _reading(sub)
    _value(sub, "--port", "N", "the port to listen on (default: 8371, if it is free)", type=int)
    _switch(sub, "--no-browser", "only print the address")

    sub = command("convert", "write the graph in another format", "college.dag college.dot")
    _graph(sub)
    sub.add_argument(
        "target",
        nargs="?",
        metavar="FILE",
        help="a .dag, .dot, .csv, .tsv, .mmd, .R (dagify) or .lav (lavaan) file",
    )
    _out(sub, "the same as FILE")
    _value(
        sub, "--to", "FORMAT", "with no FILE: dag, dot, csv, mmd, dagify or lavaan", default="dag"
    )

    sub = command(
        "ovb", "measure how much an estimate changes when variables are left out, and why",
        "wages.csv --outcome 'log(wage)' --treatment educ --omitted IQ",
    )  # fmt: skip
    _table_of_data(sub)
    _names(sub, "--omitted", "the columns that the short regression leaves out", required=True)
    _names(sub, "--controls", "the columns that both regressions include")
    _value(sub, "--dag", "GRAPH", "compare with what this graph predicts")
    _which_graph(sub)
    _regression(sub)

    sub = command(
        "sensitivity", "say how strong an omitted confounder must be to overturn an estimate",
        "wages.csv --outcome lwage --treatment educ --controls IQ south --benchmark IQ",
    )  # fmt: skip
    _table_of_data(sub)
    _names(sub, "--controls", "the columns to control for")
    _names(sub, "--background", "further controls, which Oster's δ does not compare with")
    _names(sub, "--benchmark", "the controls to compare the confounder with")
    _value(
        sub, "--multiples", "K", "how many times as strong (default: 1 2 3)", type=float, nargs="+"
    )
    _value(sub, "--r2-max", "R2", "the R² with every confounder, for Oster's δ", type=float)
    _alpha(sub)
    _regression(sub, nodes=False, table=False)

    sub = command(
        "fit", "fit the graph to data, and put a coefficient on each edge that the data pin down",
        "college.dag --data college.csv --out fitted.dag",
    )  # fmt: skip
    _graph(sub)
    _covariances(sub)
    _out(sub, "the file to save the fitted graph in")
    _regression(sub, errors=False, table=False)

    sub = command(
        "quiz", "set a practice problem, mark a guess, or write a problem set with its key",
        "--count 10 --out set.tex",
    )  # fmt: skip
    sub.add_argument(
        "graph", nargs="?", metavar="GRAPH", help="your own signed DAG, for a problem set about it"
    )
    _which_graph(sub)
    _seed(sub)
    _value(sub, "--level", "N", "1, 2 or 3 (default: 1, or all three in a set)", type=int)
    _value(sub, "--count", "N", "how many problems the set has (default: 10)", type=int)
    _out(sub, "a .tex, .html or .md file for the set")
    _value(sub, "--guess", "BIAS", "upward, downward, 'no bias' or ambiguous")
    return top


def _graph(sub: ArgumentParser, *, ends: bool = True) -> None:
    sub.add_argument(
        "graph", metavar="GRAPH", help="a .dag, .dot, .csv, .gml or .mmd file, script or notebook"
    )
    _which_graph(sub)
    if ends:
        _value(sub, "--treatment", "X", "the treatment (default: the node marked exposure)")
        _value(sub, "--outcome", "Y", "the outcome (default: the node marked outcome)")


def _which_graph(sub: ArgumentParser) -> None:
    _value(sub, "--graph", "NAME", "one of the file's graphs, by name or number", dest="which")


def _table_of_data(sub: ArgumentParser) -> None:
    sub.add_argument(
        "file", nargs="?", metavar="DATA", help="a CSV, Excel, Stata, SPSS, SAS, R or Parquet file"
    )
    _value(sub, "--data", "FILE", "the same as DATA")
    _value(sub, "--treatment", "X", "the treatment's column", required=True)
    _value(sub, "--outcome", "Y", "the outcome's column", required=True)


def _estimator(sub: ArgumentParser) -> None:
    _names(sub, "--background", "columns that are no nodes, to hold fixed throughout")
    _value(sub, "--method", "NAME", "the estimator: ols, or for a binary treatment ipw or aipw")
    _value(sub, "--base", "LABEL", "for a treatment of several labels: the one to compare with")
    _value(sub, "--population", "WHO", "for a binary treatment: all (default) or treated")
    _scale(sub)


def _alpha(sub: ArgumentParser) -> None:
    _value(sub, "--alpha", "LEVEL", "the significance level (default: 0.05)", type=float)


def _scale(sub: ArgumentParser) -> None:
    _value(sub, "--scale", "NAME", "difference, ratio, or for a binary outcome odds")


def _covariances(sub: ArgumentParser) -> None:
    _value(sub, "--data", "FILE", "the data file", required=True)
    _names(sub, "--background", "columns that are no nodes, to hold fixed throughout")
    _value(sub, "--n", "N", "the data are a covariance table, from this many rows", type=float)
    _alpha(sub)


def _question(sub: ArgumentParser, *, controls: bool = True, indirect: bool = True) -> None:
    _graph(sub)
    if controls:
        _names(
            sub, "--controls", "the nodes to control for, if any (default: those marked adjusted)"
        )
    kinds = ["total", "direct", "indirect"] if indirect else ["total", "direct"]
    sub.add_argument("--effect", choices=kinds, default="total", help="the effect (default: total)")
    _names(sub, "--held", "ask for the effect with these nodes held fixed")
    if indirect:
        _names(sub, "--through", "ask for the indirect effect through these mediators")


def _standardize(sub: ArgumentParser) -> None:
    _switch(sub, "--standardize", "read the coefficients as standardised (all variances are 1)")


def _seed(sub: ArgumentParser) -> None:
    sub.add_argument("--seed", type=int, default=0, help="the seed for random numbers (default: 0)")


def _regression(
    sub: ArgumentParser, *, errors: bool = True, nodes: bool = True, table: bool = True
) -> None:
    if nodes:
        _pairs(
            sub, "--columns", "NODE=COLUMN", "a node's column or term; repeat the node for several"
        )
    _reading(sub)
    _value(sub, "--treated", "LABEL", "the label of the treated group, if the treatment has labels")
    _value(sub, "--weights", "COLUMN", "the column of survey weights")
    _value(
        sub,
        "--cluster",
        "COLUMN",
        "cluster the errors by one column, or by two",
        nargs="+",
        action="extend",
    )
    if table:
        _value(sub, "--table", "FILE", "also write the table for a paper: .html, .md or .tex")
        _switch(sub, "--stars", "mark significance in that table")
    if errors:
        _value(sub, "--se", "KIND", "the standard errors: HC1 (default), HC2, HC3 or classical")


def _reading(sub: ArgumentParser) -> None:
    _value(sub, "--sheet", "NAME", "the sheet of a workbook, or the data frame in an .RData file")
    _value(sub, "--decimal", "MARK", "the decimal mark, . or , for data such as 1.234 or 1,234")
    _value(sub, "--encoding", "NAME", "the encoding of the data file's text, such as cp1252")


def _switch(sub: ArgumentParser, flag: str, help: str) -> None:
    sub.add_argument(flag, action="store_true", help=help)


def _value(sub: ArgumentParser, flag: str, form: str, help: str, **options: Any) -> None:
    sub.add_argument(flag, metavar=form, help=help, **options)


def _out(sub: ArgumentParser, help: str) -> None:
    sub.add_argument("-o", "--out", metavar="FILE", help=help)


def _names(sub: ArgumentParser, flag: str, help: str, *, required: bool = False) -> None:
    sub.add_argument(flag, nargs="*", action="extend", metavar="NAME", required=required, help=help)


def _pairs(sub: ArgumentParser, flag: str, form: str, help: str) -> None:
    def pair(text: str) -> tuple[str, str]:
        name, _, value = text.rpartition("=")
        if not name or not value:
            raise ArgumentTypeError(f"write {form}, not {text!r}")
        return name, value

    sub.add_argument(
        flag, nargs="+", action="extend", type=pair, default=[], metavar=form, help=help
    )
