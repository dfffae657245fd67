from setuptools import find_packages, setup

setup(
    name="soundseek",
    version="0.1.0",
    packages=find_packages(),
    extras_require={"test": ["pytest"]},
    package_data={"soundseek": ["weights/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/soundseek"]),
        ("share/soundseek", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["soundseek = soundseek.cli:main"]},
)
