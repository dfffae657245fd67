# A start for a file of your own: copy it, and launch with config:=mine.yaml. docs/parameters.md lists the rest.
/soundseek/capture:
  ros__parameters:
    gains_db: [0.0, 0.0]

/soundseek/bridge:
  ros__parameters:
    ears_xyz_m: [0.0, 0.0, 1.4]
