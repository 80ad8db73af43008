"""Opening a picture that someone uploaded."""

import io

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from PIL import Image, ImageOps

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
            pixels = ImageOps.exif_transpose(image).convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        raise ValidationError(_("That file is not a picture. Use PNG, JPEG, WebP or GIF.")) from None
    pixels.info.clear()
    return pixels
