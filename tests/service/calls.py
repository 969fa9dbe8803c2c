"""The calls that tests make, to a service in this process or in another."""

import httpx

API_KEY, ADMIN_KEY = "test-api-key-0123456789", "test-admin-key-0123456789"


class Caller:
    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}"
        self.api, self.admin = self.client(API_KEY), self.client(ADMIN_KEY)

    def client(self, key=API_KEY, **options):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        options |= {"trust_env": False, "verify": False}  # loading certificates is slow, and there is no TLS here
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, follow_redirects=True, **options)

    def recommend(self, **request):
        return ok(self.api.post("/v1/recommend", json=request))

    def ids(self, **request):
        return ids(self.recommend(**request))

    def send(self, *events):
        return ok(self.api.post("/v1/events", json={"events": events}))

    def put(self, table, *rows):
        return ok(self.admin.put(f"/v1/{table}", json={table: rows}))

    def push(self, artifact, **parameters):
        return self.admin.post("/v1/models", content=artifact.read_bytes(), params=parameters)


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def refused(response, status):
    """Returns the cause."""
    assert response.status_code == status, response.text
    return response.json()["detail"]


def ids(page):
    return [item["item_id"] for item in page["items"]]
