// Reads FHIR resources, one on each line, and prints a list of the errors of each under its profile.
const fs = require("node:fs");
const { indexStructureDefinitionBundle, validateResource } = require("@medplum/core");
const { readJson } = require("@medplum/definitions");

for (const name of ["types", "resources"]) {
  indexStructureDefinitionBundle(readJson(`fhir/r4/profiles-${name}.json`));
}

function errorsOf(resource) {
  const name = resource.meta?.profile[0].split("/").pop();
  const profile = name && require(`hl7.fhir.us.mcode/StructureDefinition-${name}.json`);
  if (profile && profile.version !== "4.0.0") throw new Error(`This is mCODE ${profile.version}.`);
  try {
    validateResource(resource, { profile });
    return [];
  } catch (error) {
    if (!error.outcome) throw error;
    return error.outcome.issue
      .filter((issue) => issue.severity === "error")
      .map((issue) => `${issue.expression}: ${issue.details.text}`);
  }
}

const lines = fs.readFileSync(0, "utf8").trim().split("\n");
console.log(JSON.stringify(lines.map((line) => errorsOf(JSON.parse(line)))));
