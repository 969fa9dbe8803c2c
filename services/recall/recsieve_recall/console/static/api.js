// Calls to the service. The key lasts as long as the tab, and travels only in a header.

const STORED_AS = "recsieve admin key";
const WRONG_KEY = "The service doesn't know that key.";
const KEY_PROBLEMS = { 401: WRONG_KEY, 403: "That is the API key. The console needs the admin key." };

export const session = {
  key: sessionStorage.getItem(STORED_AS),
  problem: null,
  onchange: null,

  begin(key) {
    if (!/^[ -~]+$/.test(key)) return this.end(WRONG_KEY); // no header could carry it
    sessionStorage.setItem(STORED_AS, (this.key = key));
    this.onchange();
  },

  end(problem = null) {
    sessionStorage.removeItem(STORED_AS);
    Object.assign(this, { key: null, problem });
    this.onchange();
  },
};

export class Refusal extends Error {
  /** A status of 0 means that there was no answer. */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export const get = (path, query = {}) => call("GET", `${path}?${new URLSearchParams(query)}`);
export const post = (path, body = {}) => call("POST", path, JSON.stringify(body));

export async function call(method, path, body) {
  const { key } = session;
  let response, answer;
  try {
    response = await fetch(path, { method, body, headers: { Authorization: `Bearer ${key}` }, cache: "no-store" });
    answer = await response.json();
  } catch {
    throw new Refusal(0, "Check that `recsieve serve` is running, and that this address still reaches it.");
  }
  if (response.status in KEY_PROBLEMS && key === session.key) session.end(KEY_PROBLEMS[response.status]);
  if (!response.ok) throw new Refusal(response.status, answer.detail ?? response.statusText);
  return answer;
}
