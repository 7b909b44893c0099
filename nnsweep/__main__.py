from nnsweep.cli import app

app(prog_name="nnsweep")
