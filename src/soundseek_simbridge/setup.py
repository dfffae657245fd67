from setuptools import find_packages, setup

setup(
    name="soundseek_simbridge",
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    package_data={"soundseek_simbridge": ["world.sdf"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/soundseek_simbridge"]),
        ("share/soundseek_simbridge", ["package.xml"]),
    ],
    entry_points={
        "soundseek.commands": ["stack = soundseek_simbridge.command:register"],
        "console_scripts": ["robot = soundseek_simbridge.robot:main", "demo = soundseek_simbridge.demo:main"],
    },
)
