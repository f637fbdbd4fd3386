"""How a camera describes its tracks (RFC 8866)."""

import base64

from . import nal, rtp
from .clip import Clip
from .script import Habit, Script

VIDEO_TRACK, AUDIO_TRACK = "trackID=1", "trackID=2"


def _format_parameters(script: Script, clip: Clip) -> str:
    syntax = nal.SYNTAX[clip.codec]
    units = [next(unit for unit in clip.frames[0].units if syntax.type_of(unit) == kind)
             for kind in syntax.parameter_sets]
    profile = units[0][1:4].hex()
    if script.has(Habit.SPROP_JUNK):
        units = [unit[:syntax.header_bytes] + b"\xff\0\x07" for unit in units]
    if script.has(Habit.SPROP_HALF):
        units[-1] = b""
    sets = [base64.b64encode(unit).decode() for unit in units]
    if clip.codec == "h265":
        return ";".join(f"sprop-{name}={text}" for name, text in zip(("vps", "sps", "pps"), sets))
    return f"packetization-mode=1;profile-level-id={profile};sprop-parameter-sets={','.join(sets)}"


def _video(script: Script, clip: Clip, prefix: str) -> list[str]:
    kind = rtp.payload_type(clip.codec)
    lines = [f"m=video 0 RTP/AVP {kind}", f"a=control:{prefix}{VIDEO_TRACK}"]
    if clip.codec == "mjpeg":
        return lines  # Its payload type is a fixed one, which needs no rtpmap.
    is_odd = script.has(Habit.ODD_SDP)
    lines.append(f"a=rtpmap:{kind} {clip.codec}/90000 " if is_odd else f"a=rtpmap:{kind} {clip.codec.upper()}/90000")
    if not script.has(Habit.SPROP_MISSING):
        parameters = _format_parameters(script, clip)
        lines.append(f"a=fmtp:{kind} " + (parameters.replace(";", "; ") + ";" if is_odd else parameters))
    return lines


def describe(script: Script, clip: Clip, base: str) -> bytes:
    prefix = base if script.has(Habit.ABSOLUTE_CONTROL) else ""
    lines = ["v=0", "o=- 1 1 IN IP4 127.0.0.1", "s=Camera", "c=IN IP4 127.0.0.1", "t=0 0", f"a=control:{prefix or '*'}"]
    if script.has(Habit.AUDIO_FIRST):
        lines += ["m=audio 0 RTP/AVP 0", f"a=rtpmap:0 PCMU/{rtp.PCMU_HZ}", f"a=control:{prefix}{AUDIO_TRACK}"]
    lines += _video(script, clip, prefix)
    if not script.has(Habit.ODD_SDP):
        return "".join(f"{line}\r\n" for line in lines).encode()
    lines = [line for line in lines if not line.startswith("o=")]
    lines += ["a=framerate:fast", "", "m=application/private 0 RTP/AVP events/1/90000", "a=rtpmap:98 private/90000",
              "a=control:trackID=9"]
    return "\n".join(lines).encode()
