# A 3Dio on a Scarlett Solo, generation 4: the left ear in the microphone input (2), the right in the line input (1).
# Inputs 3 and 4 are loopback. Keep the Mix switch off: it sums the ears.
/soundseek/capture:
  ros__parameters:
    device: Scarlett Solo
    inputs: [2, 1]
