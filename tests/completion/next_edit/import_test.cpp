#include "tests/completion/next_edit/editing.h"

namespace completion::next_edit {
namespace {
// The user types `use` in the place of `HERE`.
std::string imported(const std::string& name, const std::string& text, const std::string& use, Files others = {}) {
  others[name] = text;
  others[name].replace(text.find("HERE"), 4, "0");
  Editing editing(others);
  editing.set(name, std::string(text).replace(text.find("HERE"), 4, use));
  std::string result = editing.accept_all().at(name);
  return result.replace(result.rfind(use), use.size(), "HERE");
}

TEST(NextEditImport, FollowsThePythonFilesStyle) {
  const Files package{{"shop/__init__.py", ""}, {"shop/cart.py", "class Cart:\n    pass\n"}};
  EXPECT_EQ(imported("shop/a.py", "import os\n\nfrom .bank import pay\nfrom .tax import rate\n\nx = HERE\n", "Cart()",
                     package),
            "import os\n\nfrom .bank import pay\nfrom .cart import Cart\nfrom .tax import rate\n\nx = HERE\n");
  EXPECT_EQ(imported("shop/a.py", "\"\"\"Doc.\"\"\"\n\nx = HERE\n", "Cart()", package),
            "\"\"\"Doc.\"\"\"\n\nfrom shop.cart import Cart\n\nx = HERE\n");
  EXPECT_EQ(imported("main.py", "from shop.cart import (\n    Bag,\n    Item,\n)\nx = HERE\n", "Cart()", package),
            "from shop.cart import (\n    Bag,\n    Cart,\n    Item,\n)\nx = HERE\n");
}

TEST(NextEditImport, CopiesALibrarysImportFromAnotherFile) {
  EXPECT_EQ(imported("a.py", "import math\nimport os\n\nx = HERE\n", "np.zeros(3)", {{"b.py", "import numpy as np\n"}}),
            "import math\nimport numpy as np\nimport os\n\nx = HERE\n");
  EXPECT_EQ(imported("a.py", "x = HERE\n", "mock.patch(t)",
                     {{"b.py", "from unittest.mock import Mock\n"}, {"c.py", "from unittest import mock\n"}}),
            "from unittest import mock\n\nx = HERE\n");
  EXPECT_EQ(imported("a.py", "import os.path\nx = HERE\n", "os.sep"), "import os.path\nx = HERE\n");
  EXPECT_EQ(imported("a.py", "x = HERE\n", "json.loads(t)"), "import json\n\nx = HERE\n");
  EXPECT_EQ(imported("src/A.java", "package a;\n\nimport java.util.Map;\n\nclass A {\n  Object o = HERE;\n}\n",
                     "List.of()", {{"src/B.java", "import java.util.List;\n"}}),
            "package a;\n\nimport java.util.List;\nimport java.util.Map;\n\nclass A {\n  Object o = HERE;\n}\n");
}

TEST(NextEditImport, FollowsTheScriptsQuotesSemicolonsAndExtensions) {
  const Files cart{{"src/lib/cart.ts", "export function makeCart() {}\n"}};
  EXPECT_EQ(imported("src/app/a.ts", "import { z } from 'zod'\n\nconst x = HERE\n", "makeCart()", cart),
            "import { z } from 'zod'\nimport { makeCart } from '../lib/cart'\n\nconst x = HERE\n");
  EXPECT_EQ(imported("src/a.ts", "import {b} from \"./b.js\";\n\nconst x = HERE;\n", "makeCart()", cart),
            "import {b} from \"./b.js\";\nimport {makeCart} from \"./lib/cart.js\";\n\nconst x = HERE;\n");
  EXPECT_EQ(imported("src/a.ts", "import { bag } from './lib/cart';\nHERE;\n", "makeCart()", cart),
            "import { bag, makeCart } from './lib/cart';\nHERE;\n");
  EXPECT_EQ(imported("a.js", "const fs = require('fs');\n\nHERE;\n", "path.join(a)",
                     {{"b.js", "const path = require('path');\n"}}),
            "const fs = require('fs');\nconst path = require('path');\n\nHERE;\n");
}

TEST(NextEditImport, KnowsGoAndRust) {
  EXPECT_EQ(imported("a.go", "package a\n\nimport (\n\t\"fmt\"\n\n\t\"example.org/x\"\n)\n\nvar v = HERE\n",
                     "strings.Clone(s)"),
            "package a\n\nimport (\n\t\"fmt\"\n\t\"strings\"\n\n\t\"example.org/x\"\n)\n\nvar v = HERE\n");
  EXPECT_EQ(imported("a.go", "package a\n\nimport \"os\"\n\nvar v = HERE\n", "fmt.Sprint()"),
            "package a\n\nimport (\n\t\"fmt\"\n\t\"os\"\n)\n\nvar v = HERE\n");
  EXPECT_EQ(imported("src/a.rs", "use std::collections::HashSet;\n\nfn f() { HERE; }\n", "HashMap::new()",
                     {{"src/b.rs", "use std::{collections::{HashMap}, io};\n"}}),
            "use std::collections::{HashMap, HashSet};\n\nfn f() { HERE; }\n");
  EXPECT_EQ(imported("src/a.rs", "use std::io;\n\nfn f() { HERE; }\n", "Cart::new()",
                     {{"src/shop/mod.rs", "pub struct Cart;\n"}}),
            "use crate::shop::Cart;\nuse std::io;\n\nfn f() { HERE; }\n");
}

TEST(NextEditImport, LeavesWhatNeedsNoneOrIsInDoubt) {
  const Files others{{"b.py", "from io import open\ndef run_all(): pass\ndef make_one(): pass\n"},
                     {"c.py", "def run_all(): pass\n"}};
  for (const char* use :
       {"open(f)", "run_all()", "o.make_one()", "'make_one'", "f(make_one=1)", "lambda make_one: make_one"})
    EXPECT_EQ(imported("a.py", "x = HERE\n", use, others), "x = HERE\n") << use;
}

TEST(NextEditImport, ComesBeforeWhatIsLeftOfAnEarlierRename) {
  Editing editing(Files{{"a.py", "def f(cost):\n    return cost\n"}, {"b.py", "x = 0\n"}});
  editing.replace("a.py", "cost", "amount");
  editing.replace("b.py", "0", "os.sep");
  EXPECT_EQ(editing.offered(), "import os\n\nx = os.sep");
}

TEST(NextEditImport, RemovesOneWhoseLastUseHasGone) {
  const auto without = [](const std::string& name, const std::string& text, const std::string& use) {
    Editing editing(Files{{name, text + use}});
    editing.set(name, text);
    return editing.accept_all().at(name);
  };
  EXPECT_EQ(without("a.py", "import os\nimport re\n\nx = re.A\n", "print(os.sep)\n"), "import re\n\nx = re.A\n");
  EXPECT_EQ(without("a.py", "import os\n\nx = os.sep\n", "print(os.sep)\n"), "import os\n\nx = os.sep\n");
  EXPECT_EQ(without("a.ts", "import { aa, bb, cc } from 'm';\nbb();\n", "aa(cc);\n"),
            "import { bb } from 'm';\nbb();\n");
  EXPECT_EQ(without("a.go", "package a\n\nimport (\n\t\"io/fs\"\n\t\"os\"\n)\n", "var v fs.FS\n"),
            "package a\n\nimport (\n\t\"os\"\n)\n");
}
}  // namespace
}  // namespace completion::next_edit
