from setuptools import find_packages, setup

setup(
    name="soundseek_sim",
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/soundseek_sim"]),
        ("share/soundseek_sim", ["package.xml"]),
    ],
    entry_points={
        "soundseek.architectures": ["paper = soundseek_sim.training.paper_model:PaperPredictor"],
        "soundseek.commands": ["sim = soundseek_sim.commands:register"],
    },
)
