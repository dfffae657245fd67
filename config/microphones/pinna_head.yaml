# A head with a microphone in each pinna, on a two-input USB interface. Set `device` to a part of its name.
/soundseek/capture:
  ros__parameters:
    device: USB
    inputs: [1, 2]
