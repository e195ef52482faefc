"""Installed fonts for the letters that matplotlib's own font lacks, such as Hangul or Han."""

from matplotlib import font_manager

OWN_FONT = "DejaVu Sans"


def families_for(text: str) -> tuple[list[str], str]:
    """The font families that it takes to draw the text, and the letters that none has."""
    families = [OWN_FONT]
    lacking = _lacking(font_manager.findfont(OWN_FONT), set(text) - {"\n"})
    # In a fixed order, so that a figure is the same every time. A font for last resorts has only
    # boxes.
    installed = (font for font in font_manager.fontManager.ttflist if "Last" not in font.name)
    for font in sorted(installed, key=lambda font: ("Serif" in font.name, font.name, font.fname)):
        if not lacking:
            break
        if (left := _lacking(font.fname, lacking)) < lacking:
            families.append(font.name)
            lacking = left
    return families, "".join(sorted(lacking))


def _lacking(path: str, letters: set[str]) -> set[str]:
    try:
        font = font_manager.get_font(path)
    except OSError, RuntimeError:
        # matplotlib's list of fonts is a cache, which outlives an uninstalled one.
        return letters
    return {letter for letter in letters if not font.get_char_index(ord(letter))}
