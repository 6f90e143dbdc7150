"""An LMS on loopback that speaks LTI 1.3, as Moodle does. All its people are synthetic.

It signs and checks tokens with PyJWT alone, and shares no code with the server or its library.
"""

import json
import secrets
import threading
import time
from dataclasses import dataclass
from datetime import datetime

import jwt
import requests
from bs4 import BeautifulSoup
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import Flask, abort, jsonify, render_template_string, request
from werkzeug.serving import WSGIRequestHandler, make_server

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
ROSTER = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
GRADES = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership#"
ROSTER_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
CLIENT, DEPLOYMENT, COURSE, TEACHER = "client-1", "1", "7", "2"
_FORM = """<form method="post" action="{{ to }}">{% for name, value in fields.items() %}
<input type="hidden" name="{{ name }}" value="{{ value }}">{% endfor %}</form>
<script>document.forms[0].submit()</script>"""


def new_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@dataclass
class User:
    name: str
    login: str
    role: str = "Learner"
    id_number: str = ""
    email: str = ""
    status: str = "Active"
    is_non_editing: bool = False
    """Moodle's roster has such a teacher as a learner."""


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


class Platform:
    """It has a teacher, and the users 11, 12 and 13, whose logins are 101, 102 and 103."""

    def __init__(self, port_of_the_tool):
        self.tool = f"http://127.0.0.1:{port_of_the_tool}/lti"
        self.users = {TEACHER: User("Synthetic Teacher", "teacher", "Instructor")}
        for number, letter in enumerate("ABC", 1):
            self.users[f"1{number}"] = User(f"Synthetic {letter}", f"10{number}")
        self.key, self.tokens = new_key(), {}
        self.lists_logins = True
        """Moodle 4.1 gives a login only in a launch."""
        self.interfere = lambda request: None
        """What it returns is the answer to a request for the roster, or with a score."""
        self.scores = []
        """Each that it took, as its column and its body."""
        self._times = {}
        self._server = make_server("127.0.0.1", 0, self._app(), True, request_handler=_Quiet)
        self.url = f"http://127.0.0.1:{self._server.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def gradebook(self, column="hw1"):
        """By user, the latest score."""
        return {it["userId"]: it.get("scoreGiven") for to, it in self.scores if to == column}

    def link(self, user, assignment="hw1", column=""):
        """The page that a click on a link in the course leads to."""
        return f"{self.url}/mod/lti/launch.php?user={user}&link={assignment},{column or assignment}"

    def begin(self, user, assignment="hw1", column=""):
        """A new browser that has followed a link, and the form that it is about to launch with."""
        browser = requests.Session()
        browser.trust_env = False
        to, fields = _form_in(browser.get(self.link(user, assignment, column)))
        return browser, _form_in(browser.post(to, fields))[1]

    def launch(self, user, assignment="hw1", column="", claims=None, sign=None):
        """The page at which it ends. `claims` replace the usual ones, and None leaves one out."""
        browser, fields = self.begin(user, assignment, column)
        usual = jwt.decode(fields["id_token"], options={"verify_signature": False})
        changed = {key: it for key, it in (usual | (claims or {})).items() if it is not None}
        return self.finish(browser, fields | {"id_token": (sign or self.sign)(changed)})

    def finish(self, browser, fields):
        return browser.post(f"{self.tool}/launch", fields, headers={"Accept": "text/html"})

    def sign(self, claims, key=None, algorithm="RS256", kid="key-1"):
        key = None if algorithm == "none" else key or self.key
        return jwt.encode(claims, key, algorithm, {"kid": kid})

    def _app(self):
        app, services = Flask(__name__), "/mod/lti/services.php"
        app.get("/course")(self._course)
        app.get("/mod/lti/launch.php")(self._start)
        app.get("/mod/lti/auth.php")(self._authenticate)
        app.get("/mod/lti/certs.php")(self._keys)
        app.post("/mod/lti/token.php")(self._token)
        app.get(f"{services}/CourseSection/{COURSE}/bindings/1/memberships")(self._members)
        app.post(f"{services}/{COURSE}/lineitems/<column>/lineitem/scores")(self._score)
        return app

    def _course(self):
        """Moodle's default is to show a tool in a frame."""
        page = '<iframe title="Tool" width="600" height="400" src="{{ src }}"></iframe>'
        return render_template_string(page, src=self.link(request.args["user"]))

    def _start(self):
        fields = {
            "iss": self.url,
            "target_link_uri": f"{self.tool}/launch",
            "login_hint": request.args["user"],
            "lti_message_hint": json.dumps({"link": request.args["link"]}),
            "client_id": CLIENT,
            "lti_deployment_id": DEPLOYMENT,
        }
        return render_template_string(_FORM, to=f"{self.tool}/login", fields=fields)

    def _authenticate(self):
        expected = {
            "scope": "openid",
            "response_type": "id_token",
            "response_mode": "form_post",
            "prompt": "none",
            "client_id": CLIENT,
            "redirect_uri": f"{self.tool}/launch",
        }
        asked = request.args.to_dict()
        if not expected.items() <= asked.items():
            abort(400)
        link = json.loads(asked["lti_message_hint"])["link"].split(",")
        token = self.sign(self._claims(asked["login_hint"], asked["nonce"], *link))
        fields = {"id_token": token, "state": asked["state"]}
        return render_template_string(_FORM, to=asked["redirect_uri"], fields=fields)

    def _claims(self, id, nonce, assignment, column):
        user, now, services = self.users[id], int(time.time()), f"{self.url}/mod/lti/services.php"
        return {
            "iss": self.url,
            "aud": CLIENT,
            "sub": id,
            "nonce": nonce,
            "iat": now,
            "exp": now + 60,
            "name": user.name,
            "email": user.email,
            f"{CLAIM}version": "1.3.0",
            f"{CLAIM}message_type": "LtiResourceLinkRequest",
            f"{CLAIM}deployment_id": DEPLOYMENT,
            f"{CLAIM}target_link_uri": f"{self.tool}/launch",
            f"{CLAIM}roles": [ROLE + user.role],
            f"{CLAIM}context": {"id": COURSE, "title": "Synthetic <b>course</b>"},
            f"{CLAIM}resource_link": {"id": "1", "title": f"Link to {column}"},
            f"{CLAIM}lis": {"person_sourcedid": user.id_number},
            f"{CLAIM}ext": {"user_username": user.login},
            f"{CLAIM}custom": {"assignment": assignment} if assignment else {},
            ROSTER: {
                "context_memberships_url": f"{services}/CourseSection/{COURSE}/bindings/1/memberships"
            },
            GRADES: {
                "scope": [SCORE_SCOPE],
                "lineitem": f"{services}/{COURSE}/lineitems/{column}/lineitem?type_id=1",
            },
        }

    def _keys(self):
        key = jwt.algorithms.RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        return jsonify(keys=[key | {"kid": "key-1", "alg": "RS256"}])

    def _token(self):
        assertion = request.form["client_assertion"]
        with requests.Session() as session:
            session.trust_env = False
            keys = jwt.PyJWKSet.from_dict(session.get(f"{self.tool}/keys").json())
        key = keys[jwt.get_unverified_header(assertion)["kid"]].key
        claims = jwt.decode(assertion, key, ["RS256"], audience=request.base_url)
        if claims["sub"] != CLIENT or request.form["grant_type"] != "client_credentials":
            return jsonify(error="invalid_client"), 400
        self.tokens[token := secrets.token_hex(16)] = request.form["scope"].split()
        return jsonify(access_token=token, token_type="Bearer", expires_in=3600)

    def _admit(self, scope):
        if scope not in self.tokens.get(request.authorization.token, ()):
            abort(401)
        return self.interfere(request)

    def _members(self):
        """Two to a page."""
        if answer := self._admit(ROSTER_SCOPE):
            return answer
        start = int(request.args.get("from", 0))
        members = [
            {
                "status": it.status,
                "roles": ["Learner" if it.is_non_editing else it.role],
                "user_id": id,
                "lis_person_sourcedid": it.id_number,
                "name": it.name,
                "email": it.email,
            }
            | ({"ext_user_username": it.login} if self.lists_logins else {})
            for id, it in self.users.items()
        ]
        response = jsonify(context={"id": COURSE}, members=members[start : start + 2])
        if members[start + 2 :]:
            response.headers["Link"] = f'<{request.base_url}?limit=2&from={start + 2}>; rel="next"'
        return response

    def _score(self, column):
        if answer := self._admit(SCORE_SCOPE):
            return answer
        score = request.get_json()
        user = self.users.get(score["userId"])
        if request.content_type != "application/vnd.ims.lis.v1.score+json" or not user:
            abort(400)
        # Moodle compares whole seconds.
        at = int(datetime.fromisoformat(score["timestamp"]).timestamp())
        if at <= self._times.get((column, score["userId"]), 0):
            abort(409)
        self._times[column, score["userId"]] = at
        if score["gradingProgress"] != "FullyGraded":
            score.pop("scoreGiven", None)
        self.scores.append((column, score))
        return ""


def _form_in(response):
    assert response.status_code == 200, response.text
    form = BeautifulSoup(response.content, "html.parser").form
    return form["action"], {it["name"]: it["value"] for it in form.select("input")}
