# Whether the bridge would drive now.
uint8 WAITING=0    # for a sensor, a transform, a map or Nav2
uint8 READY=1
uint8 REFUSING=2   # until a person acts: runstop, homing, stowing
uint8 state
string reason
