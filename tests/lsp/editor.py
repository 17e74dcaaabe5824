"""An editor for tests: pytest-lsp's client, with the few things that a user does."""

import asyncio
import re

from lsprotocol import types
from pytest_lsp import make_test_lsp_client

CURSOR = "▮"
TINY_MODEL = "tests/goldens/qwen35moe/model.gguf"
PATIENCE_SECONDS = 120


def position_after(text, encoding):
    lines = re.split("\r\n|\r|\n", text)
    units = len(lines[-1].encode()) if encoding == "utf-8" else len(lines[-1].encode("utf-16-le")) // 2
    return types.Position(len(lines) - 1, units)


class Editor:
    def __init__(self, root):
        self.root = root
        self.client = make_test_lsp_client()
        self.registrations = []
        self.texts = {}
        self.version = 0

        @self.client.feature(types.CLIENT_REGISTER_CAPABILITY)
        def register(params):
            self.registrations += params.registrations

    async def start(self, command, settings, encodings):
        await self.client.start_io(*map(str, command))
        watching = types.DidChangeWatchedFilesClientCapabilities(dynamic_registration=True)
        capabilities = types.ClientCapabilities(
            general=types.GeneralClientCapabilities(position_encodings=encodings),
            window=types.WindowClientCapabilities(work_done_progress=True),
            workspace=types.WorkspaceClientCapabilities(did_change_watched_files=watching),
            text_document=types.TextDocumentClientCapabilities(
                inline_completion=types.InlineCompletionClientCapabilities()
            ),
        )
        result = await self.client.initialize_session(
            types.InitializeParams(capabilities, root_uri=self.root.as_uri(), initialization_options=settings)
        )
        self.encoding = result.capabilities.position_encoding

    @property
    def messages(self):
        return [(message.type.name, message.message) for message in self.client.messages]

    def uri(self, name):
        return name if ":" in name else (self.root / name).as_uri()

    def configure(self, settings):
        self.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(settings))

    def open(self, name, marked_text):
        self.name = name
        self.texts[name] = marked_text
        item = types.TextDocumentItem(self.uri(name), "python", 0, marked_text.replace(CURSOR, ""))
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def close(self):
        document = types.TextDocumentIdentifier(self.uri(self.name))
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(document))

    @property
    def cursor(self):
        return position_after(self.texts[self.name].split(CURSOR)[0], self.encoding)

    def type(self, keys):
        """A "\\b" is a backspace."""
        for key in keys:
            before, after = self.texts[self.name].split(CURSOR)
            end = self.cursor
            kept, inserted = (before[:-1], "") if key == "\b" else (before, key)
            self.texts[self.name] = kept + inserted + CURSOR + after
            replaced = types.Range(position_after(kept, self.encoding), end)
            self.version += 1
            self.client.text_document_did_change(
                types.DidChangeTextDocumentParams(
                    types.VersionedTextDocumentIdentifier(self.version, self.uri(self.name)),
                    [types.TextDocumentContentChangePartial(replaced, inserted)],
                )
            )

    def request(self, request_id=None, trigger=types.InlineCompletionTriggerKind.Automatic):
        """Gives a future. The request goes out when the caller next awaits something."""
        context = types.InlineCompletionContext(trigger)
        params = types.InlineCompletionParams(context, types.TextDocumentIdentifier(self.uri(self.name)), self.cursor)
        method = types.TEXT_DOCUMENT_INLINE_COMPLETION
        return asyncio.ensure_future(self.client.protocol.send_request_async(method, params, request_id))

    async def suggest(self):
        """The one item, or None."""
        items = (await asyncio.wait_for(self.request(), PATIENCE_SECONDS)).items
        return items[0] if items else None

    async def status(self):
        return await self.client.protocol.send_request_async("foretype/status", {})

    async def settle(self):
        """The status, once nothing is left to load or warm."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            while (status := await self.status()).state in ("loading", "warming"):
                await asyncio.sleep(0.02)
        return status
