import io
import struct

from PIL import ExifTags, Image

from multimind.pictures import open_picture

TEXT, SHORT = 2, 3


def test_a_photo_with_a_malformed_tag_is_still_turned_upright():
    on_its_side = struct.pack("<HHII", ExifTags.Base.Orientation, SHORT, 1, 6)
    text_for_a_number = struct.pack("<HHI4s", ExifTags.Base.XResolution, TEXT, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + on_its_side + text_for_a_number + bytes(4)
    Image.new("RGB", (4, 2)).save(photo := io.BytesIO(), "JPEG", exif=exif)

    picture = open_picture(photo.getvalue())

    assert (picture.size, picture.info, dict(picture.getexif())) == ((2, 4), {}, {})
