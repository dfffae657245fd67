"""The layouts of messages. A bag's own come first; Humble's bags hold none."""

from functools import cache

from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

AUDIO, DEPTH = "soundseek_msgs/msg/Audio", "soundseek_msgs/msg/Depth"
COMMON = "audio_common_msgs/msg/"
_HEADER = "std_msgs/Header header"
OURS = {
    AUDIO: [_HEADER, "uint32 rate_hz", "uint64 first_sample", "float32[] left", "float32[] right"],
    DEPTH: [
        _HEADER,
        *("uint32 rows", "uint32 columns", "float32[] depth_m", "float64[9] intrinsics", "float64[16] mount"),
    ],
}
# Two packages are called audio_common_msgs. ros-drivers' sends bytes, and their format on another topic.
BYTES_LAYOUT = {
    f"{COMMON}AudioData": ["uint8[] data"],
    f"{COMMON}AudioDataStamped": [_HEADER, "AudioData audio"],
    f"{COMMON}AudioInfo": [
        *("uint8 channels", "uint32 sample_rate", "string sample_format"),
        *("uint32 bitrate", "string coding_format"),
    ],
}
# mgonzs13's has an array for each type of sample.
TYPED_LAYOUT = {
    f"{COMMON}AudioData": [
        f"{kind}[] {kind}_data" for kind in ("float32", "int32", "int16", "int8", "uint8")
    ],
    f"{COMMON}AudioInfo": [f"int32 {name}" for name in ("format", "channels", "rate", "chunk")],
    f"{COMMON}Audio": ["AudioData audio_data", "AudioInfo info"],
    f"{COMMON}AudioStamped": [_HEADER, "Audio audio"],
}


def typestore_for(connection: Connection) -> Typestore:
    if connection.msgdef.format is MessageDefinitionFormat.MSG and connection.msgdef.data:
        return _as_defined(connection.msgtype, connection.msgdef.data)
    return known_types(connection.msgtype in TYPED_LAYOUT.keys() - BYTES_LAYOUT.keys())


@cache
def known_types(typed_audio: bool) -> Typestore:
    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, fields in (OURS | (TYPED_LAYOUT if typed_audio else BYTES_LAYOUT)).items():
        store.register(get_types_from_msg("\n".join(fields), name))
    return store


@cache
def _as_defined(name: str, text: str) -> Typestore:
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(text, name))
    return store
