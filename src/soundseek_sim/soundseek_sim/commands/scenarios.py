"""soundseek scenarios"""

import argparse

from soundseek.commands.base import Commands, report
from soundseek.commands.options import add_number, add_out
from soundseek.errors import InputError
from soundseek_sim.commands.options import add_episode_options, add_suite, selection_of


def register(commands: Commands) -> None:
    parser = commands.add(
        "scenarios", "Write a suite's lived-in homes as scenario files, to read or edit.", run
    )
    add_suite(parser, required=True)
    add_out(parser, "DIR", "for the files")
    add_number(parser, "--episodes", 1, 10**4, 10)
    add_episode_options(parser)


def run(args: argparse.Namespace) -> None:
    import yaml

    from soundseek.support.files import replacing
    from soundseek_sim.scenarios.series import Series

    series = Series(selection_of(args))
    series.check()
    files = [args.out / f"{series.name_of(index)}.yaml" for index in range(args.episodes)]
    if taken := [file for file in files if file.exists()]:
        raise InputError(taken[0], "it exists, and may have been edited. Give a new folder")
    for index, file in enumerate(files):
        text = yaml.safe_dump(series.document(index), sort_keys=False, default_flow_style=None, width=110)
        with replacing(file) as unfinished:
            unfinished.write_text(text, "utf-8")
        report(args, {"file": str(file)}, str(file))
