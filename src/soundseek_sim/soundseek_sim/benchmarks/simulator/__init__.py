"""The simulator beside the SoundSpaces engine and pyroomacoustics, on the same scenes and core."""
