from reviewapp.commands.arguments import named
from reviewapp.commands.importing import ImportCommand
from reviewapp.imports.kinds import Edits
from reviewapp.studies.models import Study


class Command(ImportCommand):
    help = "Change values of the dataset: a table of case_id, field, value and reason."
    kind = Edits

    def study(self, if_new: str | None = None) -> Study:
        named(Study.objects.all(), self.given["study"])  # a new study would have no case to edit
        return super().study(if_new)
