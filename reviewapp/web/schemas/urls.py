from django.urls import path

from reviewapp.web.schemas import dictionary, drafts, fields, published, trials, tryouts, variants

urlpatterns = [
    path("", published.schema, name="schema"),
    path("dictionary/", dictionary.dictionary, name="dictionary"),
    path("versions/<int:number>/", published.schema, name="schema_version"),
    path("versions/<int:number>/prompts/", published.prompts, name="schema_prompts"),
    path("versions/<int:number>/schema.toml", published.export, name="export_schema"),
    path("versions/<int:number>/draft/", drafts.restore, name="draft_from_version"),
    path("draft/", drafts.overview, name="draft"),
    path("draft/start/", drafts.start, name="start_draft"),
    path("draft/about/", drafts.about, name="describe_draft"),
    path("draft/prompts/", drafts.prompts, name="draft_prompts"),
    path("draft/schema.toml", drafts.export, name="export_draft"),
    path("draft/publish/", drafts.publish, name="publish_draft"),
    path("draft/discard/", drafts.discard, name="discard_draft"),
    path("draft/library/", fields.from_library, name="field_library"),
    path("draft/new-field/", fields.edit, name="new_field"),
    path("draft/fields/<slug:key>/", fields.edit, name="edit_field"),
    path("draft/fields/<slug:key>/move/", fields.move, name="move_field"),
    path("draft/fields/<slug:key>/remove/", fields.remove, name="remove_field"),
    path("draft/new-variant/", variants.edit, name="new_variant"),
    path("draft/variants/<slug:key>/", variants.edit, name="edit_variant"),
    path("draft/variants/<slug:key>/remove/", variants.remove, name="remove_variant"),
    path("draft/try/", tryouts.try_draft, name="try_draft"),
    path("draft/try/<int:run_id>/", tryouts.tryout, name="tryout"),
    path("draft/trials/new/", trials.start, name="new_trial"),
    path("draft/trials/<int:trial_id>/", trials.trial, name="trial"),
]
