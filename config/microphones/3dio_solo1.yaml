# A 3Dio on a Scarlett Solo, generation 1: the left ear in the microphone input (1), the right in the line input (2).
/soundseek/capture:
  ros__parameters:
    device: Scarlett Solo
    inputs: [1, 2]
