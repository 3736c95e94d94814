from perfstudy.templating import templates_beside


def rendered(package, text):
    (package / "templates").mkdir(exist_ok=True)
    (package / "templates/t").write_text(text)
    (package / "module.py").open("a").close()
    return templates_beside(str(package / "module.py")).get_template("t").render(n=2)


def test_kept_bytecode_never_outlives_its_template_or_survives_damage(tmp_path):
    (tmp_path / "__pycache__").mkdir()
    assert rendered(tmp_path, "{{ n + 1 }}") == "3"
    assert rendered(tmp_path, "{{ n + 2 }}") == "4"
    (kept,) = (tmp_path / "__pycache__").iterdir()
    kept.write_bytes(b"")
    assert rendered(tmp_path, "{{ n + 2 }}") == "4"


def test_templates_render_where_no_bytecode_can_be_kept(tmp_path):
    assert rendered(tmp_path, "{{ n }}") == "2"
