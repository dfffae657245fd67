# From the bridge to its guard, several times a second while it drives. If that stops before `driving` turns
# false, the guard stops the base.
bool driving
# Where to send zero velocity, and whether as TwistStamped.
string cmd_vel_topic
bool cmd_vel_stamped
# The actions whose goals to cancel. The first two have to be served, and a robot may lack the others.
string[] actions
