"""Opening a picture that someone uploaded."""

import io
import struct

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from PIL import ExifTags, Image, ImageOps

MAX_BYTES = 20 * 2**20
MAX_PIXELS = 64_000_000
FORMATS = ("PNG", "JPEG", "WEBP", "GIF")


def open_picture(data: bytes) -> Image.Image:
    """Its pixels, upright, without the place, time or anything else that the file recorded."""
    too_large = ValidationError(
        _("A picture can have at most %(megabytes)d MB and %(megapixels)d megapixels.")
        % {"megabytes": MAX_BYTES // 2**20, "megapixels": MAX_PIXELS // 10**6}
    )
    if len(data) > MAX_BYTES:
        raise too_large
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            pixels = image.convert("RGBA")
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, struct.error):
        raise ValidationError(_("That file is not a picture. Use PNG, JPEG, WebP or GIF.")) from None
    # Pillow rewrites all the tags as it turns a picture, and fails on a malformed one. So it is given this one alone.
    pixels.info.clear()
    pixels.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(pixels, in_place=True)
    return pixels
