// A run of edits, and the errors and warnings that have appeared since it began.
import * as vscode from "vscode";

import { fromRange, isServedUri, toServerUri } from "../client";
import type { Diagnostic } from "../protocol";
import { newDiagnostics } from "./new_diagnostics";

const mostDiagnostics = 10;

function currentDiagnostics(): Diagnostic[] {
  return vscode.languages.getDiagnostics().flatMap(([file, diagnostics]) => {
    if (!isServedUri(file)) return [];
    const uri = toServerUri(file);
    return diagnostics
      .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
      .sort((a, b) => a.severity - b.severity || a.range.start.compareTo(b.range.start))
      .map(({ range, message }) => ({ uri, range: fromRange(range), message }));
  });
}

function openUris(): Set<string> {
  return new Set(vscode.workspace.textDocuments.map(({ uri }) => toServerUri(uri)));
}

export class EditRun {
  private readonly before = currentDiagnostics();
  private readonly wereOpen = openUris();

  /** `document` is the one in which the user types. */
  constructor(readonly document: vscode.TextDocument) {}

  /** Those of the document at hand come first. */
  diagnostics(atHand: vscode.TextDocument): Diagnostic[] {
    const [here, open] = [toServerUri(atHand.uri), openUris()];
    // Many language servers check a file only once it is opened, and then all its old faults would seem new.
    const isComparable = ({ uri }: Diagnostic): boolean => this.wereOpen.has(uri) || !open.has(uri);
    return newDiagnostics(this.before, currentDiagnostics())
      .filter(isComparable)
      .sort((a, b) => Number(b.uri === here) - Number(a.uri === here))
      .slice(0, mostDiagnostics);
  }
}
