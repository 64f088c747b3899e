//! What becomes of each line: a state machine with lines in and lines out.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use snugfit::output::{READ_MORE, mcp_tool_definition};

use super::content::{Output, ToolResult};
use super::pager::Pager;
use super::protocol::{self, Envelope, id_key};
use super::raw::{Edits, Members, Raw, array, quote};
use super::structured::Declared;

/// The id of the wrapper's own `tools/list`, of which one is open at a time.
const OWN_ID: &str = r#""snugfit/tools-list""#;
/// Bounds the wrapper's own listing, should a server's cursors go round in a circle.
const MOST_PAGES: usize = 1_000;
/// Tasks have no reliable end on the wire, so only this many are remembered.
const MOST_TASKS: usize = 100_000;

/// The lines to write, each with its line break.
#[derive(Debug, Default)]
pub struct Sent<'a> {
    /// For the client, in order.
    pub to_client: Vec<Cow<'a, [u8]>>,
    /// For the server, in order.
    pub to_server: Vec<Cow<'a, [u8]>>,
    /// Findings, for people. They have no line break, and none of a result's text.
    pub to_log: Vec<String>,
}

/// Stands between an MCP client and a server. A line that needs no change passes byte for byte.
pub struct Relay {
    pager: Pager,
    behind: Behind,
    /// The client's open requests. The server's own requests have separate ids, and are not tracked.
    pending: BTreeMap<String, Pending>,
    /// Each listed tool's `outputSchema`, if it has one.
    schemas: HashMap<String, Option<String>>,
    /// The tool that each task runs.
    tasks: HashMap<String, String>,
    /// The latest that the client sent.
    envelope: Option<Envelope>,
    /// Lines that wait for the wrapper's own listing, and the pages that it has had.
    held: Vec<Vec<u8>>,
    pages: usize,
    /// What the line in hand has given to log.
    findings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Behind {
    Server,
    ServerWithoutTools,
    Nothing,
}

struct Pending {
    id: String,
    awaits: Awaits,
}

#[derive(Clone)]
enum Awaits {
    Capabilities,
    Discovery,
    FirstTools,
    MoreTools,
    Call { tool: String, arguments: Option<String> },
    TaskResult { task: String },
    TaskState,
    Other,
}

/// A result cannot be shortened until its tool's schema is known.
struct NeedsListing;

impl Relay {
    /// A relay in front of a server.
    pub fn new(pager: Pager) -> Self {
        Self {
            pager,
            behind: Behind::Server,
            pending: BTreeMap::new(),
            schemas: HashMap::new(),
            tasks: HashMap::new(),
            envelope: None,
            held: Vec::new(),
            pages: 0,
            findings: Vec::new(),
        }
    }

    /// A server whose only tool is `read_more`.
    pub fn alone(pager: Pager) -> Self {
        Self { behind: Behind::Nothing, ..Self::new(pager) }
    }

    /// Whether the client is owed an answer.
    pub fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Takes a line from the client, with its line break.
    pub fn handle_client<'a>(&mut self, line: &'a [u8]) -> Sent<'a> {
        let text = String::from_utf8_lossy(line);
        let root = parse(&text);
        let batch = root.and_then(Raw::elements);
        let is_batch = batch.is_some();
        let (mut answers, mut passed, mut edited) = (Vec::new(), Vec::new(), false);
        for message in batch.unwrap_or_else(|| Vec::from_iter(root)) {
            let mut edits = Edits::new(message.json());
            match self.client_message(message, &mut edits) {
                Some(answer) => answers.push(answer),
                None => {
                    let changed = edits.apply();
                    edited |= changed.is_some();
                    passed.push(changed.unwrap_or_else(|| message.json().to_owned()));
                }
            }
        }
        let join = |mut messages: Vec<String>| match is_batch && !messages.is_empty() {
            true => Some(owned_line(array(&messages))),
            false => messages.pop().map(owned_line),
        };
        let mut sent = Sent::default();
        if self.behind == Behind::Nothing {
            answers.extend((root.is_none() && !text.trim().is_empty()).then(protocol::not_json));
        } else if edited || !answers.is_empty() {
            sent.to_server.extend(join(passed));
        } else {
            sent.to_server.push(line.into());
        }
        sent.to_client.extend(join(answers));
        sent
    }

    /// Takes a line from the server, with its line break.
    pub fn handle_server<'a>(&mut self, line: &'a [u8]) -> Sent<'a> {
        if !self.held.is_empty() {
            let text = String::from_utf8_lossy(line);
            let message = parse(&text).map(Raw::members).unwrap_or_default();
            if message.get("method").is_none() && message.get("id").is_some_and(|id| id_key(id) == OWN_ID) {
                return self.own_listing(&message.object("result"));
            }
        }
        match self.server_line(line, Listing::MayAsk) {
            Ok(edited) => Sent {
                to_client: vec![edited.map_or(line.into(), Cow::Owned)],
                to_log: std::mem::take(&mut self.findings),
                ..Sent::default()
            },
            Err(NeedsListing) => {
                self.findings.clear();
                self.held.push(line.to_owned());
                if self.held.len() == 1 { self.ask_for_tools(None) } else { Sent::default() }
            }
        }
    }

    /// The server has gone, for the reason given. Every open request is answered.
    pub fn handle_server_exit(&mut self, why: &str) -> Sent<'static> {
        let mut sent = self.release_held();
        let message = format!("snugfit: {why}");
        for Pending { id, .. } in std::mem::take(&mut self.pending).into_values() {
            sent.to_client.push(owned_line(protocol::error(&id, protocol::INTERNAL_ERROR, &message)));
        }
        sent
    }

    /// Returns the answer, if the message is the wrapper's to answer.
    fn client_message<'a>(&mut self, message: Raw<'a>, edits: &mut Edits<'a>) -> Option<String> {
        let message = message.members();
        let (method, params) = (message.text("method")?, message.object("params"));
        if method == "notifications/cancelled" {
            self.pending.remove(&id_key(params.get("requestId")?));
        }
        let raw_id = message.present("id")?;
        let id = raw_id.json();
        self.envelope = Envelope::of(&params);
        let envelope = self.envelope.as_ref();
        let alone = self.behind == Behind::Nothing;
        if alone && let Some(refusal) = protocol::unsupported_version(id, envelope) {
            return Some(refusal);
        }
        let tool = params.text("name").unwrap_or_default();
        let awaits = match method.as_str() {
            "tools/call" if tool == READ_MORE => {
                let page = self.pager.read_more(params.present("arguments").map_or("{}", Raw::json));
                return Some(protocol::tool_result(id, page, envelope));
            }
            "tools/list" if self.behind != Behind::Server => {
                return Some(protocol::tool_list(id, &mcp_tool_definition(), envelope));
            }
            _ if alone => return Some(protocol::answer_alone(id, &method, &params, envelope)),
            "tools/call" => {
                let original = protocol::original_name(&tool);
                if let (Some(original), Some(name)) = (original, params.get("name")) {
                    edits.replace(name, quote(original));
                }
                let arguments = params.present("arguments").map(|arguments| arguments.json().to_owned());
                Awaits::Call { tool: original.unwrap_or(&tool).to_owned(), arguments }
            }
            "initialize" => {
                // A client falls back to this when its `server/discover` gets no answer.
                self.pending.retain(|_, pending| !matches!(pending.awaits, Awaits::Discovery));
                Awaits::Capabilities
            }
            "server/discover" => Awaits::Discovery,
            // It lasts until the transport closes, so no answer is owed.
            "subscriptions/listen" => return None,
            "tools/list" if params.present("cursor").is_none() => Awaits::FirstTools,
            "tools/list" => Awaits::MoreTools,
            "tasks/result" => Awaits::TaskResult { task: params.text("taskId").unwrap_or_default() },
            "tasks/get" => Awaits::TaskState,
            _ => Awaits::Other,
        };
        self.pending.insert(id_key(raw_id), Pending { id: id.to_owned(), awaits });
        None
    }

    /// The line as edited, if it needs a change.
    fn server_line(&mut self, line: &[u8], listing: Listing) -> Result<Option<Vec<u8>>, NeedsListing> {
        let text = String::from_utf8_lossy(line);
        let Some(root) = parse(&text) else { return Ok(None) };
        let (mut edits, mut answered) = (Edits::new(&text), Vec::new());
        for raw in root.elements().unwrap_or_else(|| vec![root]) {
            let message = raw.members();
            match message.text("method").as_deref() {
                Some("notifications/tools/list_changed") => self.schemas.clear(),
                Some("notifications/tasks" | "notifications/tasks/status") => {
                    self.task_state(&message.object("params"), listing, &mut edits)?;
                }
                Some(_) => {}
                None => {
                    let Some(key) = message.get("id").map(id_key) else { continue };
                    let Some(Pending { id, awaits }) = self.pending.get(&key) else { continue };
                    if let Some(result) = message.present("result") {
                        self.result(awaits.clone(), result, listing, &mut edits)?;
                    } else if matches!(awaits, Awaits::FirstTools) && is_method_not_found(&message) {
                        edits.replace(
                            raw,
                            protocol::tool_list(id, &mcp_tool_definition(), self.envelope.as_ref()),
                        );
                    }
                    answered.push(key);
                }
            }
        }
        // Only now, since a line that is held comes through again.
        for key in answered {
            self.pending.remove(&key);
        }
        Ok(edits.apply().map(String::into_bytes))
    }

    fn result<'a>(
        &mut self,
        awaits: Awaits,
        raw: Raw<'a>,
        listing: Listing,
        edits: &mut Edits<'a>,
    ) -> Result<(), NeedsListing> {
        let result = raw.members();
        match awaits {
            Awaits::Capabilities | Awaits::Discovery => self.offer_tools(&result, edits),
            Awaits::FirstTools | Awaits::MoreTools => {
                for name in self.learn_tools(&result) {
                    if let Some(listed) = name.text().as_deref().and_then(protocol::listed_name) {
                        edits.replace(name, quote(&listed));
                    }
                }
                // On the first page, because some clients read no other.
                let tools = result.get("tools").filter(|tools| tools.elements().is_some());
                if let (Awaits::FirstTools, Some(tools)) = (awaits, tools) {
                    edits.append(tools, &mcp_tool_definition().to_string());
                }
            }
            Awaits::Call { tool, arguments } => {
                self.tool_result(raw, Some(&tool), arguments.as_deref(), listing, edits)?;
                if let Some(task) = result.text("taskId").or_else(|| result.object("task").text("taskId")) {
                    if self.tasks.len() >= MOST_TASKS {
                        self.tasks.clear();
                    }
                    self.tasks.insert(task, tool);
                }
            }
            Awaits::TaskResult { task } => self.task_result(raw, &task, listing, edits)?,
            Awaits::TaskState => self.task_state(&result, listing, edits)?,
            Awaits::Other => {}
        }
        Ok(())
    }

    fn task_state<'a>(
        &mut self,
        state: &Members<'a>,
        listing: Listing,
        edits: &mut Edits<'a>,
    ) -> Result<(), NeedsListing> {
        let task = state.text("taskId").unwrap_or_default();
        state.get("result").map_or(Ok(()), |result| self.task_result(result, &task, listing, edits))
    }

    fn task_result<'a>(
        &mut self,
        result: Raw<'a>,
        task: &str,
        listing: Listing,
        edits: &mut Edits<'a>,
    ) -> Result<(), NeedsListing> {
        let tool = self.tasks.get(task).cloned();
        self.tool_result(result, tool.as_deref(), None, listing, edits)
    }

    /// Looks for signs that a result arrived cut, and caps it.
    fn tool_result<'a>(
        &mut self,
        result: Raw<'a>,
        tool: Option<&str>,
        arguments: Option<&str>,
        listing: Listing,
        edits: &mut Edits<'a>,
    ) -> Result<(), NeedsListing> {
        let read = ToolResult::read(result);
        let signs = read.signs_of_a_cut(arguments);
        if !signs.is_empty() {
            let tool = tool.map_or("a task".to_owned(), quote);
            self.findings.push(format!("the result of {tool} seems incomplete: {}", signs.join("; ")));
        }
        let Some(output) = Output::of(read, &self.pager) else { return Ok(()) };
        let schema = match tool.and_then(|tool| self.schemas.get(tool)) {
            Some(Some(schema)) => Declared::Schema(schema),
            Some(None) => Declared::Nothing,
            None if tool.is_some() && listing == Listing::MayAsk && output.needs_schema() => {
                return Err(NeedsListing);
            }
            None => Declared::Unknown,
        };
        if let Some(capped) = output.cap(schema, &self.pager) {
            edits.replace(result, capped);
        }
        Ok(())
    }

    fn offer_tools<'a>(&mut self, result: &Members<'a>, edits: &mut Edits<'a>) {
        let Some(capabilities) = result.get("capabilities").filter(|value| value.is_object()) else { return };
        self.behind = Behind::ServerWithoutTools;
        match capabilities.members().get("tools") {
            Some(tools) if tools.json() == "null" => edits.replace(tools, "{}".to_owned()),
            Some(_) => self.behind = Behind::Server,
            None => edits.append(capabilities, r#""tools":{}"#),
        }
    }

    /// Notes the schemas on a page of tools, and returns the tools' names.
    fn learn_tools<'a>(&mut self, page: &Members<'a>) -> Vec<Raw<'a>> {
        let tools = page.get("tools").and_then(Raw::elements).unwrap_or_default();
        let learn = |tool: Members<'a>| {
            let schema = tool.present("outputSchema").map(|schema| schema.json().to_owned());
            self.schemas.insert(tool.text("name")?, schema);
            tool.get("name")
        };
        tools.into_iter().map(Raw::members).filter_map(learn).collect()
    }

    fn ask_for_tools(&mut self, cursor: Option<Raw>) -> Sent<'static> {
        self.pages += 1;
        let request = protocol::list_request(OWN_ID, cursor, self.envelope.as_ref());
        Sent { to_server: vec![owned_line(request)], ..Sent::default() }
    }

    fn own_listing(&mut self, page: &Members) -> Sent<'static> {
        self.learn_tools(page);
        match page.present("nextCursor") {
            Some(cursor) if self.pages < MOST_PAGES => self.ask_for_tools(Some(cursor)),
            _ => self.release_held(),
        }
    }

    fn release_held(&mut self) -> Sent<'static> {
        self.pages = 0;
        let mut sent = Sent::default();
        for line in std::mem::take(&mut self.held) {
            let edited = self.server_line(&line, Listing::Over).ok().flatten();
            sent.to_client.push(edited.unwrap_or(line).into());
        }
        sent.to_log = std::mem::take(&mut self.findings);
        sent
    }
}

/// Whether a line may still be held while the wrapper asks for the list of tools.
#[derive(Clone, Copy, PartialEq)]
enum Listing {
    MayAsk,
    Over,
}

/// Some runtimes put a byte order mark before their first line.
fn parse(line: &str) -> Option<Raw<'_>> {
    Raw::parse(line.trim_start_matches('\u{feff}'))
}

fn is_method_not_found(response: &Members) -> bool {
    response
        .object("error")
        .get("code")
        .is_some_and(|code| code.json().parse() == Ok(protocol::METHOD_NOT_FOUND))
}

fn owned_line(message: String) -> Cow<'static, [u8]> {
    (message + "\n").into_bytes().into()
}
