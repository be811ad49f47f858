"""Opens two matters in the legal backend, by giving each a document."""

import json
import os
from urllib.request import Request, urlopen

DOCUMENTS = [
    {"matter_id": "M-100", "filename": "lease.txt", "content": "Lease of 4 Mill Lane, with a break clause."},
    {"matter_id": "M-200", "filename": "supply.txt", "content": "Supply agreement of another client."},
]
url = f"http://127.0.0.1:{os.environ['LEGAL_WEB_PORT']}/api/documents"
urlopen(Request(url, json.dumps({"documents": DOCUMENTS}).encode(), {"Content-Type": "application/json"}))
