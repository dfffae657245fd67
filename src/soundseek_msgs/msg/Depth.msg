# A depth image that needs no transform look-up.
std_msgs/Header header
uint32 rows
uint32 columns
# Row by row, along the optical axis. A pixel that is not positive and finite holds no reading.
float32[] depth_m
# CameraInfo's K.
float64[9] intrinsics
# The 4 x 4 transform from the optical frame to the floor under the ears: level, with x where they face.
float64[16] mount
