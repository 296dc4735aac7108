"""Writes a scientist's project for `gpuyard job --file`."""


def write(folder, files, executable=()):
    """Writes text or bytes by path below `folder`, and returns `folder`."""
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    for path in executable:
        (folder / path).chmod(0o755)
    return folder
