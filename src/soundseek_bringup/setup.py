from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="soundseek_bringup",
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/soundseek_bringup"]),
        ("share/soundseek_bringup", ["package.xml"]),
        *(
            (f"share/soundseek_bringup/{folder}", [str(path) for path in Path(folder).glob("*.*")])
            for folder in ("launch", "config", "config/microphones", "config/robots")
        ),
    ],
    entry_points={
        "soundseek.checks": ["ros = soundseek_bringup.checks:examine"],
        "soundseek.commands": ["simulation = soundseek_bringup.command:register"],
    },
)
