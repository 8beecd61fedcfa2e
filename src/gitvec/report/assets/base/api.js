// Calls to the server's JSON API.

/** With a `body` the request is a POST. It is abandoned when the AbortSignal `scope` ends. */
export async function api(scope, path, body) {
  const sent = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, { ...sent, signal: scope }).catch(() => {
    throw new Error("The server does not answer. Is gitvec serve still running?");
  });
  const answer = await (response.headers.get("Content-Type")?.includes("json") ? response.json() : response.text());
  if (response.ok) return answer;
  const problems = Array.isArray(answer.detail) && answer.detail.map(({ loc, msg }) => `${loc.at(-1)}: ${msg}`);
  throw new Error(problems ? problems.join("; ") : (answer.detail ?? answer));
}

/** Make a text from the address safe as one part of a route. */
export const part = text => encodeURIComponent(text).replaceAll(".", "_");
