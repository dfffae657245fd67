from setuptools import find_packages, setup

setup(
    name="soundseek_stretch",
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/soundseek_stretch"]),
        ("share/soundseek_stretch", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": ["bridge = soundseek_stretch.bridge:main", "guard = soundseek_stretch.guard:main"]
    },
)
