//! Capping tool output, and reading it back.

use std::sync::Arc;

use napi_derive::napi;
use serde::Deserialize;
use serde_json::json;
use snugfit::output::{Intake, OutputBudget, ToolCall, tool_definition};
use snugfit_store::{Outputs, SqliteStore, StoreError};

use crate::failure::{Result, bad_option, invalid, read};

/// One tenant's part of an SQLite file.
#[napi]
#[derive(Clone)]
pub struct Store {
    file: Arc<dyn snugfit_store::Store>,
    tenant: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct StoreOptions {
    path: Option<String>,
    tenant: String,
    max_bytes: Option<u64>,
}

#[napi]
impl Store {
    /// `options` is a JSON object. The file is opened at its first use.
    #[napi(constructor, catch_unwind)]
    pub fn new(options: String) -> Result<Self> {
        let StoreOptions { path, tenant, max_bytes } = read("store", &options)?;
        let file: Arc<dyn snugfit_store::Store> = match path
            .map_or_else(SqliteStore::for_user, |path| Ok(SqliteStore::at(path)))
        {
            Ok(file) => Arc::new(file.with_max_bytes(max_bytes.unwrap_or(SqliteStore::DEFAULT_MAX_BYTES))),
            Err(error) => Arc::new(error),
        };
        Ok(Self { file, tenant })
    }
}

impl Store {
    /// Keeps the outputs that `fitted` names, or says why not.
    pub(crate) fn keep(store: Option<&Self>, fitted: &snugfit::Fitted<'_>) -> Option<String> {
        store?
            .outputs()
            .keep_named(&fitted.outputs)
            .err()
            .map(|error| format!("markers name no handles: {error}"))
    }

    pub(crate) fn outputs(&self) -> Outputs<'_> {
        Outputs { tenant: &self.tenant, ..Outputs::new(&*self.file) }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct OutputOptions {
    budget: Option<u64>,
    model: Option<String>,
    call: Option<String>,
    expected_total: Option<u64>,
}

impl OutputOptions {
    fn budget(&self) -> Result<OutputBudget> {
        OutputBudget::new(self.budget.unwrap_or(OutputBudget::DEFAULT_TOKENS), self.model.as_deref())
            .map_err(invalid)
    }
}

/// JSON with the report, the output if it was capped, and what the store failed to keep.
#[napi(catch_unwind)]
pub fn cap(output: &[u8], options: String, store: Option<&Store>) -> Result<String> {
    let options: OutputOptions = read("", &options)?;
    let budget = options.budget()?;
    let call = ToolCall { arguments: options.call.as_deref(), expected_total: options.expected_total };
    let (output, report, store_error, lost_bytes) = if let Some(store) = store {
        let saved =
            store.outputs().cap_stream(output, &budget, call).map_err(|why| bad_option("output", why))?;
        (saved.output, saved.report, saved.store_error, saved.lost_bytes)
    } else {
        let mut intake = Intake::default();
        intake.push(output);
        let capped = intake.cap(&budget, call, |_| false);
        (capped.output, capped.report, None, 0)
    };
    let output = report.capped.then(|| String::from_utf8_lossy(&output));
    let store_error = store_error.as_ref().map(StoreError::to_string);
    Ok(json!({"output": output, "report": report, "storeError": store_error, "lostBytes": lost_bytes})
        .to_string())
}

/// The answer to a model's call, and the text to give the model, as JSON.
#[napi(catch_unwind)]
pub fn read_more(call: String, options: String, store: &Store) -> Result<String> {
    let answer = store.outputs().read_more(&call, &read::<OutputOptions>("", &options)?.budget()?);
    Ok(json!([answer, answer.to_string()]).to_string())
}

/// The tool's definition in a wire format, as JSON.
#[napi(catch_unwind)]
pub fn read_more_tool(format: String) -> Result<String> {
    Ok(tool_definition(format.parse().map_err(invalid)?).to_string())
}
