"""What a camera is asked to be: its settings, and its habits by name."""

import dataclasses
import enum
import shlex


class Habit(enum.Enum):
    # Passwords, over RTSP and HTTP.
    BASIC = "asks for Basic"
    DIGEST = "asks for MD5 digest, with no qop"
    DIGEST_QOP = "asks for MD5 digest, and insists on qop"
    DIGEST_SHA256 = "asks for SHA-256 digest, and insists on qop"
    OFFERS_BASIC_TOO = "with a digest: offers Basic first, and then refuses it"
    STALE_NONCE = "with a digest: a nonce serves for two requests"
    # Sessions.
    REDIRECT = "sends the client to another path"
    TRICKLE = "answers a byte at a time, without end"
    TRICKLE_ONCE = "trickles to its first client, and serves the later ones"
    UDP_ONLY = "answers 461 to RTP over TCP"
    HANGS_UP_ON_TCP = "hangs up when it is asked for RTP over TCP"
    HANGS_UP_EARLY = "hangs up after it has answered OPTIONS or DESCRIBE"
    HANGS_UP_AFTER_PLAY = "over UDP: closes the connection once it plays, and sends for 10 s more"
    OWN_CHANNELS = "interleaves on other channels than were asked for"
    SESSION_TIMEOUT = "hangs up after 3 s with no request, as its Session header says"
    NO_GET_PARAMETER = "does not list GET_PARAMETER, and hangs up on one"
    # The SDP.
    SPROP_JUNK = "the SDP's parameter sets are nonsense"
    SPROP_HALF = "the SDP has no PPS"
    SPROP_MISSING = "the SDP has no fmtp line"
    SETS_ONLY_IN_SDP = "the stream has no parameter sets"
    ODD_SDP = "no origin, bare line feeds, stray spaces, lower case, a junk rate and a private track"
    ABSOLUTE_CONTROL = "tracks have whole URLs, and there is no Content-Base"
    AUDIO_FIRST = "an audio track comes before the video, also in FLV and transport streams"
    # The encoder.
    B_FRAMES = "two B-frames lie between references"
    SLICES = "a frame has three slices"
    INTRA_REFRESH = "only the clip's first frame is a key frame; a sweeping column replaces the others"
    # RTP.
    MARKED_SPS = "parameter sets have the marker bit, and the previous frame's timestamp"
    NO_MARKERS = "no packet has the marker bit"
    MARKED_SLICES = "with slices: each ends with the marker bit"
    AGGREGATES = "small units share a packet (STAP-A, AP)"
    SETS_IN_FRAGMENT = "a key frame and its parameter sets are one fragmented unit, with start codes inside"
    RTP_PADDING = "packets are padded"
    RTP_EXTENSION = "packets have a header extension"
    RTP_CSRC = "packets list contributing sources"
    SSRC_CHANGE = "after 2 s it has another SSRC, with sequence numbers of its own"
    # The RTP clock.
    CLOCK_WRAPS = "the clock passes 2^32 after 2 s"
    CLOCK_RESETS = "the clock starts again from 0 after 2 s"
    CLOCK_STEPS = "the clock leaps 30 s ahead after 2 s"
    CLOCK_STRAYS = "every 2 s one frame is stamped hours away, ahead and behind in turn"
    CLOCK_SLOW = "the clock runs at half of its declared rate"
    CLOCK_CONSTANT = "every frame has the same timestamp"
    # The network.
    BURSTS = "every 2 s it stalls for 0.7 s, and then sends what it held"
    REORDERS = "every seventh packet comes after the next"
    DUPLICATES = "every fifth packet comes twice"
    LOSES = "every 2 s a frame loses its middle packet"
    # HTTP.
    NEGATIVE_LENGTH = "the response says Content-Length: -1"
    NO_FIRST_BOUNDARY = "the boundary follows each picture"
    NO_LENGTHS = "parts have no Content-Length"
    WRONG_BOUNDARY = "the boundary is not the one in Content-Type"
    LF_ONLY = "the parts' lines end with a bare line feed"
    NO_MULTIPART = "pictures follow each other with nothing between them"
    CHUNKED = "the body is chunked, at places that mean nothing"
    EXIF_THUMBNAILS = "each picture holds a whole small JPEG"
    NO_HUFFMAN = "pictures have no Huffman tables, and padding after their end"
    FLV = "the body is FLV"
    TRANSPORT_STREAM = "the body is an MPEG transport stream"
    SNAPSHOTS = "each request gets the next picture"
    WEB_PAGE = "the body is HTML"

    @property
    def word(self) -> str:
        return self.name.lower().replace("_", "-")


@dataclasses.dataclass(frozen=True)
class Script:
    scheme: str = "rtsp"  # Or rtsps, http, https.
    port: int = 0  # The system chooses one.
    path: str = "/cam"  # With its query. Any other is answered 404.
    certificate: str = ""  # For TLS: a PEM file that holds the key too.
    user: str = "viewer"
    password: str = "open sesame"
    codec: str = "h264"  # Or h265, mjpeg. HTTP takes mjpeg, unless it sends FLV or a transport stream.
    width: int = 160
    height: int = 144
    fps: int = 25
    key_interval: int = 25  # In frames.
    first_frame: int = 0  # Where in the clip each client joins.
    frames: int = 0  # It falls silent after so many; 0 is never.
    phase_s: float = -1.0  # If not negative, streams start this far into a second of the monotonic clock.
    payload_bytes: int = 1400
    habits: frozenset[Habit] = frozenset()

    def __post_init__(self) -> None:
        if self.scheme not in ("rtsp", "rtsps", "http", "https"):
            raise ValueError(f"the scheme {self.scheme} is not rtsp, rtsps, http or https")
        if self.codec not in ("h264", "h265", "mjpeg"):
            raise ValueError(f"the codec {self.codec} is not h264, h265 or mjpeg")

    def has(self, *habits: Habit) -> bool:
        """Whether it has any of them."""
        return not self.habits.isdisjoint(habits)

    @staticmethod
    def parse(text: str) -> "Script":
        """From words such as `codec=h265 digest-qop`."""
        habits = {habit.word: habit for habit in Habit}
        script = Script()
        for word in shlex.split(text):
            name, _, value = word.partition("=")
            if word in habits:
                script = dataclasses.replace(script, habits=script.habits | {habits[word]})
            elif name in SETTINGS and value:
                script = dataclasses.replace(script, **{name: type(getattr(script, name))(value)})
            else:
                raise ValueError(f"{word} is neither a habit nor a setting")
        return script


SETTINGS = {field.name: field.default for field in dataclasses.fields(Script) if field.name != "habits"}
