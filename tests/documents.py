"""Reports in the formats that hospitals keep them in. LibreOffice writes those that it can."""

import base64
import io
import json
import subprocess
import zipfile

from tests import needs

_FILTERS = {".txt": ["--infilter=Text (encoded):UTF8"], ".html": ["--infilter=HTML (StarWriter)"]}


def convert(files, to, folder, *, profile):
    """The files that LibreOffice saves as `to`, which is a suffix and perhaps a filter."""
    office = [needs.program("soffice"), f"-env:UserInstallation={profile.as_uri()}", "--headless"]
    reading = _FILTERS.get(files[0].suffix, [])
    command = [*office, *reading, "--convert-to", to, "--outdir", folder, *files]
    subprocess.run(command, check=True, capture_output=True)
    return [folder / f"{each.stem}.{to.partition(':')[0]}" for each in files]


def scan(text, degrees=0):
    """A PDF that holds only a picture of the text."""
    from matplotlib import font_manager
    from PIL import Image, ImageDraw, ImageFont

    page = Image.new("L", (1654, 800), "white")
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 34)
    ImageDraw.Draw(page).multiline_text((100, 100), text, font=font, spacing=20)
    page.rotate(degrees, expand=True).save(out := io.BytesIO(), "PDF", resolution=200)
    return out.getvalue()


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def attachment(data, content_type="text/plain"):
    return {"contentType": content_type, "data": base64.b64encode(data).decode()}


def resource(kind, case_id, *attachments, **more):
    code = {"coding": [{"system": "http://loinc.org", "code": "11526-1"}]}
    own = {
        "DocumentReference": {
            "status": "current",
            "type": code,
            "content": [{"attachment": each} for each in attachments],
        },
        "DiagnosticReport": {"status": "final", "code": code, "presentedForm": list(attachments)},
    }
    return {"resourceType": kind, "subject": {"reference": f"Patient/{case_id}"}} | own[kind] | more


def json_lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects).encode()


def word(body, **parts):
    """A .docx with this in its body. `parts` are such others as styles, without their root."""
    schemas = "http://schemas.openxmlformats.org"
    names = (
        f'xmlns:w="{schemas}/wordprocessingml/2006/main" '
        f'xmlns:r="{schemas}/officeDocument/2006/relationships" '
        f'xmlns:mc="{schemas}/markup-compatibility/2006"'
    )

    def related(targets):
        links = "".join(
            f'<Relationship Id="{kind}" Target="{target}" '
            f'Type="{schemas}/officeDocument/2006/relationships/{kind}"/>'
            for kind, target in targets.items()
        )
        return (
            f'<Relationships xmlns="{schemas}/package/2006/relationships">{links}</Relationships>'
        )

    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types">'
            f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
            "_rels/.rels": related({"officeDocument": "word/document.xml"}),
            "word/_rels/document.xml.rels": related({name: f"{name}.xml" for name in parts}),
            "word/document.xml": f"<w:document {names}><w:body>{body}</w:body></w:document>",
        }
        | {f"word/{name}.xml": f"<w:{name} {names}>{xml}</w:{name}>" for name, xml in parts.items()}
    )


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs):
    return f"<w:p>{''.join(runs)}</w:p>"


def pdf(drawing, *annotations, is_form=True, page=""):
    """One page. Its fonts are /H, /Z (ZapfDingbats) and /F, in which a letter is 6 points wide."""
    notes = " ".join(f"{number} 0 R" for number in range(5, 5 + len(annotations)))
    fonts = "/F <</Type/Font/Subtype/Type1/BaseFont/Courier>> "
    fonts += "/H <</Type/Font/Subtype/Type1/BaseFont/Helvetica>> "
    fonts += "/Z <</Type/Font/Subtype/Type1/BaseFont/ZapfDingbats>>"
    form = f"/AcroForm <</Fields [{notes}] /DA (/F 10 Tf) /DR <</Font <<{fonts}>>>>>>" * is_form
    objects = [
        f"<</Type/Catalog /Pages 2 0 R {form}>>",
        "<</Type/Pages /Kids [3 0 R] /Count 1>>",
        f"<</Type/Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R {page} "
        f"/Annots [{notes}] /Resources <</Font <<{fonts}>>>>>>",
        f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream",
        *(f"<</Type/Annot {annotation}>>" for annotation in annotations),
    ]
    body = "".join(f"{at} 0 obj\n{own}\nendobj\n" for at, own in enumerate(objects, start=1))
    return f"%PDF-1.7\n{body}trailer <</Root 1 0 R>>\n%%EOF".encode("latin-1")


def printed(x, y, text, font="F"):
    return f"BT /{font} 10 Tf {x} {y} Td ({text}) Tj ET\n"
