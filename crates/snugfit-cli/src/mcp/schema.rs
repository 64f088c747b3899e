//! Checks a value against an `outputSchema`, and says what each fault asks for.

use boon::{Compiler, ErrorKind, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value;

pub(super) struct Schema {
    schemas: Schemas,
    root: SchemaIndex,
}

/// Whether `format` and `contentEncoding` are rules or only notes. Clients differ.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Formats {
    Checked,
    Ignored,
}

/// A place that breaks the schema, as a JSON Pointer.
pub(super) struct Fault {
    pub pointer: String,
    pub wants: Wants,
}

pub(super) enum Wants {
    /// At least this many elements, members or characters.
    Length(usize),
    Members(Vec<String>),
    Other,
}

impl Schema {
    /// `None` if the schema is malformed or refers to another document.
    pub fn compile(schema: &Value, formats: Formats) -> Option<Self> {
        const NAME: &str = "snugfit:///output-schema";
        let mut compiler = Compiler::new();
        // The default loader reads files. This one knows no scheme, so it loads nothing.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        if formats == Formats::Checked {
            compiler.enable_format_assertions();
            compiler.enable_content_assertions();
        }
        compiler.add_resource(NAME, schema.clone()).ok()?;
        let mut schemas = Schemas::new();
        let root = compiler.compile(NAME, &mut schemas).ok()?;
        Some(Self { schemas, root })
    }

    /// Empty if the value is valid.
    pub fn faults(&self, value: &Value) -> Vec<Fault> {
        let mut faults = Vec::new();
        if let Err(error) = self.schemas.validate(value, self.root) {
            collect(&error, &mut faults);
        }
        faults
    }
}

fn collect(error: &ValidationError, faults: &mut Vec<Fault>) {
    // The causes of a failed `contains` are the elements that do not match, which are not at fault.
    let lacks_element = matches!(error.kind, ErrorKind::Contains | ErrorKind::MinContains { .. });
    if !error.causes.is_empty() && !lacks_element {
        return error.causes.iter().for_each(|cause| collect(cause, faults));
    }
    let wants = match &error.kind {
        ErrorKind::MinItems { want, .. }
        | ErrorKind::MinLength { want, .. }
        | ErrorKind::MinProperties { want, .. } => Wants::Length(*want),
        ErrorKind::Required { want: names }
        | ErrorKind::Dependency { missing: names, .. }
        | ErrorKind::DependentRequired { missing: names, .. } => {
            Wants::Members(names.iter().map(|name| (*name).to_owned()).collect())
        }
        _ => Wants::Other,
    };
    faults.push(Fault { pointer: error.instance_location.to_string(), wants });
}
