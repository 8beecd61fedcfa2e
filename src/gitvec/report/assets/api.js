// Calls to the server's JSON API.

export async function api(path, method = "GET", body) {
  const request = { method, headers: { "Content-Type": "application/json" }, body: body && JSON.stringify(body) };
  const response = await fetch(`api/${path}`, request).catch(() => {
    throw new Error("The server does not answer. Is gitvec serve still running?");
  });
  const answer = await (response.headers.get("Content-Type")?.includes("json") ? response.json() : response.text());
  if (response.ok) return answer;
  throw new Error(
    Array.isArray(answer.detail) ? answer.detail.map(problem => problem.msg).join("; ") : (answer.detail ?? answer),
  );
}
