from .operator import Operator as Operator
from .platform import Installed as Installed
from .platform import Platform as Platform
