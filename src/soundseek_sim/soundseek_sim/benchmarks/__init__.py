"""The four benchmarks: of the pinna head, of hearing, of navigation and of the simulator itself."""
