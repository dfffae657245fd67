from setuptools import find_packages, setup

setup(
    name="soundseek_afp",
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/soundseek_afp"]),
        ("share/soundseek_afp", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["afp = soundseek_afp.node:main"]},
)
