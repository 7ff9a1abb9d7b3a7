//! `rewrite lsp`: a language server for rule files, on standard input and output.

mod bundled;
mod document;
pub mod uris;
mod words;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::*;
use miette::{IntoDiagnostic, Result, miette};
use rustc_hash::FxHashMap;
use serde_json::{Value, from_value, json};

use self::document::Document;
use super::{Status, guarded};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Waiting,
    Serving,
    ShutDown,
}

pub fn run() -> Result<Status> {
    let (connection, threads) = Connection::stdio();
    let (mut server, mut phase, mut status) = (Server::default(), Phase::Waiting, Status::Done);
    for message in &connection.receiver {
        let replies = match message {
            Message::Request(request) => vec![respond(&server, &mut phase, request).into()],
            Message::Notification(it) if it.method == notification::Exit::METHOD => {
                status = if phase == Phase::ShutDown { Status::Done } else { Status::No };
                break;
            }
            Message::Notification(it) if phase == Phase::Serving => guarded(|| server.notice(it)).unwrap_or_default(),
            _ => continue,
        };
        replies.into_iter().try_for_each(|reply| connection.sender.send(reply)).into_diagnostic()?;
    }
    drop(connection);
    threads.join().into_diagnostic().map(|()| status)
}

fn respond(server: &Server, phase: &mut Phase, request: Request) -> Response {
    let (code, message) = match (*phase, &*request.method) {
        (Phase::Waiting, request::Initialize::METHOD) => {
            *phase = Phase::Serving;
            return Response::new_ok(request.id, json!({ "capabilities": capabilities() }));
        }
        (Phase::Serving, request::Shutdown::METHOD) => {
            *phase = Phase::ShutDown;
            return Response::new_ok(request.id, ());
        }
        (Phase::Waiting, _) => (ErrorCode::ServerNotInitialized, "`initialize` must come first"),
        (Phase::Serving, request::Initialize::METHOD) => (ErrorCode::InvalidRequest, "`initialize` comes only once"),
        (Phase::ShutDown, _) => (ErrorCode::InvalidRequest, "only `exit` may follow `shutdown`"),
        (Phase::Serving, _) => return server.respond(request),
    };
    Response::new_err(request.id, code as i32, message.into())
}

fn capabilities() -> ServerCapabilities {
    ServerCapabilities {
        text_document_sync: Some(TextDocumentSyncKind::FULL.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some([".", "%", "$", "<"].map(String::from).into()),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: Some(["(", ","].map(String::from).into()),
            ..Default::default()
        }),
        references_provider: Some(OneOf::Left(true)),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        ..ServerCapabilities::default()
    }
}

#[derive(Default)]
struct Server {
    /// By their URIs.
    open: FxHashMap<String, Document>,
    copies: bundled::Copies,
}

impl Server {
    fn notice(&mut self, Notification { method, params }: Notification) -> Result<Vec<Message>> {
        let uri: Uri = from_value(params["textDocument"]["uri"].clone()).into_diagnostic()?;
        let text = match &*method {
            notification::DidOpenTextDocument::METHOD => &params["textDocument"]["text"],
            notification::DidChangeTextDocument::METHOD => {
                params["contentChanges"].as_array().and_then(|all| all.last()).map_or(&Value::Null, |it| &it["text"])
            }
            notification::DidCloseTextDocument::METHOD => &Value::Null,
            _ => return Ok(Vec::new()),
        };
        let publish = |uri: &Uri, diagnostics| {
            let params = PublishDiagnosticsParams::new(uri.clone(), diagnostics, None);
            Notification::new(notification::PublishDiagnostics::METHOD.into(), params).into()
        };
        let Some(text) = text.as_str() else {
            self.open.remove(uri.as_str());
            return Ok(vec![publish(&uri, Vec::new())]);
        };
        self.open.insert(uri.to_string(), Document::new(uri.clone(), text));
        // A file that uses this one may have gained or lost errors too.
        let own = &self.open[uri.as_str()];
        let users =
            self.open.values().filter(|it| it.uri != uri && it.used(&self.open).any(|used| used.key == own.source.key));
        Ok([own].into_iter().chain(users).map(|it| publish(&it.uri, it.diagnostics(&self.open))).collect())
    }

    fn respond(&self, Request { id, method, params }: Request) -> Response {
        let document = || {
            let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
            self.open.get(uri).ok_or_else(|| miette!("`{uri}` is not open"))
        };
        let place = || -> Result<(&Document, usize)> {
            Ok((document()?, document()?.offset(from_value(params["position"].clone()).into_diagnostic()?)))
        };
        let answer = match &*method {
            request::Completion::METHOD => {
                guarded(|| place().map(|(it, at)| json!(words::completion(it, at, &self.open))))
            }
            request::HoverRequest::METHOD => {
                guarded(|| place().map(|(it, at)| json!(words::hover(it, at, &self.open))))
            }
            request::GotoDefinition::METHOD => {
                guarded(|| place().and_then(|(it, at)| Ok(json!(words::definition(it, at, &self.open, &self.copies)?))))
            }
            request::SignatureHelpRequest::METHOD => {
                guarded(|| place().map(|(it, at)| json!(words::signature_help(it, at, &self.open))))
            }
            request::References::METHOD => guarded(|| {
                let ((document, at), with_declaration) = (place()?, params["context"]["includeDeclaration"] == true);
                Ok(json!(words::references(document, at, &self.open, &self.copies, with_declaration)?))
            }),
            request::Formatting::METHOD => guarded(|| Ok(json!(document()?.formatting()))),
            _ => {
                return Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("`{method}` is not supported"));
            }
        };
        match answer {
            Ok(result) => Response::new_ok(id, result),
            Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
        }
    }
}
