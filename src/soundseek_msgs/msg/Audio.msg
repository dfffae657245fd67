# A block of binaural audio. The stamp is the time of its first sample.
std_msgs/Header header
uint32 rate_hz
# Counts from the start of the stream. A block that does not follow on from the last marks a gap.
uint64 first_sample
# Full scale is 1. Both have the same length.
float32[] left
float32[] right
