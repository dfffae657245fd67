from setuptools import find_packages, setup

setup(
    name="soundseek_ros",
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    package_data={"soundseek_ros": ["defaults.yaml", "loopback.xml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/soundseek_ros"]),
        ("share/soundseek_ros", ["package.xml"]),
    ],
    entry_points={"soundseek.commands": ["record = soundseek_ros.command:register"]},
)
